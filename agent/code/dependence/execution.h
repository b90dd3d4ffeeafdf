/*
 * One execution of a loop, as far as a watch saw it: which instruction used what another had made,
 * and how many iterations before.
 */
#pragma once

#include "agent/code/dependence/dataflow.h"
#include "agent/code/graph.h"

#define NO_NODE UINT32_MAX

struct decoded_instruction {
    struct dataflow dataflow;
    struct mproof_object *object;
    uint64_t address;
    struct function_graph *graph; /* NULL if its function is not listed */
    const struct segment *segment;
    uint32_t line;      /* of a store in a listed function; else 0 */
    uint32_t last_node; /* a guess that saves looking it up */
};

/* An instruction as it ran once. */
struct step {
    struct decoded_instruction *instruction;
    const uint64_t *words;
};

/* The addresses of one instruction. */
struct walk {
    int64_t first, latest; /* where it began in its first and its latest iteration */
    int64_t stride;        /* between iterations */
    int64_t low, high;     /* around all that it touched */
    int64_t last_address;
    uint32_t first_iteration, accesses;
    uint32_t later_starts,
        earlier_starts; /* iterations that began above, or below, the one before */
    bool is_irregular, rises, falls;
    bool is_private; /* each iteration has its own value there, as with a spill */
};

/* An instruction, under one chain of calls. */
struct node {
    const struct decoded_instruction *instruction;
    uint64_t calls;                 /* a hash of that chain; 0 in the loop's own function */
    uint32_t iteration, iterations; /* the latest in which it ran, and in how many it did */
    uint32_t runs, runs_before;     /* in that one, and in the one before */
    uint32_t terms[2]; /* the values from before the loop that its first inputs had, plus 1 */
    bool runs_vary, terms_vary;
    struct walk walk;
    uint32_t first_link; /* of those that lead to it, as a list */
};

enum link_kind {
    LINK_REGISTER, /* or a spill */
    LINK_MEMORY,
    LINK_STORE_AFTER_LOAD,
    LINK_STORE_AFTER_STORE,
};

struct link {
    uint32_t from, to, next;
    uint32_t nearest, farthest; /* in iterations; `nearest` is the least above 0 */
    int64_t offset;             /* of the later address from the earlier, at the nearest */
    uint8_t kind, input, role;
    bool is_within; /* it was also seen within one iteration */
};

struct execution {
    const struct function_graph *graph;
    uint32_t loop;
    uint64_t stack_pointer;
    bool saw_entry, saw_exit;

    uint32_t iterations; /* that began; the last may have been cut short */
    struct node *nodes;
    struct link *links;
    size_t node_count, node_capacity, link_count, link_capacity;
    uint64_t read_first; /* locations that an iteration read before it wrote them */
    uint32_t swapper;    /* a node that got values from before the loop in turns, or NO_NODE */
    bool is_opaque, has_calls;
};

static inline bool mproof_loop_holds(const struct function_graph *graph, uint32_t loop,
                                     const struct segment *segment)
{
    uint32_t inner = segment->loop;
    while (inner != NO_LOOP && inner > loop)
        inner = graph->loops[inner].parent;
    return inner == loop;
}

static inline bool mproof_walk_is_fixed(const struct walk *walk)
{
    return !walk->rises && !walk->falls;
}

struct segment_dataflow {
    size_t count;
    struct dataflow instructions[];
};

/* One that cannot be decoded is opaque. */
const struct segment_dataflow *mproof_segment_dataflow(struct segment *segment);

/* Whether edges that were taken lead from the loop's header back to it without this segment. */
bool mproof_loop_can_avoid(const struct execution *execution, const struct segment *avoided);

/* How often the loop ran this step of a counter, and the copies of it in its other branches. */
double mproof_runs_of_step(const struct execution *execution, const struct dataflow *step);

/* Whether the code before the loop loads this global too, into a register that it reads. */
bool mproof_is_loaded_before(const struct execution *execution, uint64_t global);

/* Follows the steps from the loop's header on, until it has seen enough or the loop ends. */
void mproof_execution_follow(struct execution *execution, const struct step *steps, size_t count);

struct finding {
    enum mproof_dependence_kind kind;
    double distance;      /* in iterations of the source */
    uint32_t store, load; /* nodes */
    uint32_t features;
};

/* Keeps the weightier of two findings, and of two alike the nearer. */
void mproof_finding_add(struct finding *finding, enum mproof_dependence_kind kind, double distance,
                        uint32_t store, uint32_t load);

/* What the links show. */
void mproof_execution_judge_links(const struct execution *execution, struct finding *finding);

/* What the addresses imply for the iterations that were not watched, of `trips` in all. */
void mproof_execution_judge_walks(const struct execution *execution, double trips,
                                  struct finding *finding);

/* A link's distance before the compiler unrolled and vectorised the loop. */
double mproof_source_distance(const struct execution *execution, const struct link *link);
