/* The control flow that a function really took, and the loops in it. */
#pragma once

#include "agent/code/gather.h"
#include "agent/tree/frames.h"
#include "wrapper/engine/work.h"

#define NO_LOOP UINT32_MAX

struct figures {
    double sums[MPROOF_BLOCK_SUMS];
    double counts[MPROOF_METRIC_COUNT];
    double traits[TRAIT_COUNT];
};

/* A piece of code that control enters only at its start and leaves only at its end. */
struct segment {
    uint64_t address, last_instruction;
    const struct node_block *block; /* the one through it that took most time */
    double runs;
    uint32_t instructions;
    bool jumps_anywhere;
    const struct edge *edges; /* those that leave it */
    uint32_t edge_count;
    uint32_t loop; /* the innermost that holds it */
    struct figures figures;
    struct segment_dataflow *dataflow; /* one allocation, made on first use */
};

struct edge {
    uint32_t from, to;
    double runs;
};

struct loop {
    uint32_t parent, depth; /* a loop comes after its parent */
    uint32_t header;
    uint64_t branch; /* the instruction that most often closes it */
    double entries, iterations;
    double callee_ns;
    struct mproof_dependence dependence;
    uint32_t last_sample;
    struct mproof_rank_function of_rank; /* the one that is being added to `spread` */
    struct mproof_code_spread spread;
};

struct function_graph {
    struct segment *segments; /* in order of address */
    struct edge *edges;       /* in order of `from` */
    struct loop *loops;
    size_t segment_count, edge_count, loop_count;
    size_t edge_capacity, loop_capacity;
};

struct function_graph *mproof_graph_build(const struct node_function *function);

/* The last segment that starts at or before the address, or else the first. */
struct segment *mproof_graph_segment_at(const struct function_graph *graph, uint64_t address);

void mproof_graph_find_loops(struct function_graph *graph);
void mproof_graph_free(struct function_graph *graph);

/* Sets `dependence` of the loops that were watched. All graphs must have their loops. */
void mproof_code_find_dependences(struct node_code *code);

/* Sets `callee_ns` of every function, and of the loops of those that have a graph.
 * The first call only estimates it. */
void mproof_code_time_callees(struct node_code *code);
