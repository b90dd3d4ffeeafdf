/* The blocks that the software engine recorded on a node, summed over its ranks, by function. */
#pragma once

#include "agent/part_builder.h"
#include "common/code_record.h"

struct node_block {
    struct mproof_object *object;
    uint64_t address;
    const uint8_t *code;
    uint32_t length, threads;
    uint32_t flops; /* of one run */
    uint32_t phase; /* a row of the part's phases */
    bool is_generated;
    double sums[MPROOF_BLOCK_SUMS];
};

/* Generated code that no perf map names is taken as one function. */
struct node_function {
    struct mproof_function symbol;
    const struct node_block *blocks; /* in order of address */
    size_t block_count;
    double ns, callee_ns;
    double stacked_ns; /* its own time according to the sampled stacks */
    double weight;     /* bytes of code executed */
    double flops;
    struct mproof_code_spread spread;
    uint32_t last_sample;
    struct function_graph *graph; /* NULL unless it is listed in the profile */
};

struct node_code {
    struct mproof_part_builder *builder;
    struct mproof_keys block_keys; /* number the blocks while they are gathered */
    struct node_block *blocks;
    size_t block_count, block_capacity;
    struct node_function *functions;
    size_t function_count;
    double ns, weight, flops; /* of all functions */
    bool has_stacked_times;
    mproof_metric_set known;
};

/* A rank's code record, or NULL. */
const struct mproof_code_record *mproof_code_of(const struct mproof_member *member);

void mproof_code_gather(struct mproof_part_builder *builder, struct node_code *code);

/* The function whose recorded blocks lie around an address, or NULL. */
struct node_function *mproof_code_function_at(const struct node_code *code,
                                              const struct mproof_object *object, uint64_t address);
