/* Decodes recorded blocks again, with the engine's own decoder, into a function's graph. */
#include "agent/code/graph.h"
#include "wrapper/engine/arch.h"

static void add_instruction(struct segment *segment, const struct node_block *block,
                            const struct instruction *at, const struct work *whole)
{
    struct figures *figures = &segment->figures;
    double runs = block->sums[MPROOF_BLOCK_RUNS];
    int64_t counts[MPROOF_METRIC_COUNT] = {0};
    mproof_work_count(&at->work, 1, counts);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        figures->counts[metric] += runs * (double)counts[metric];
    double flops = (double)counts[MPROOF_FLOPS];
    figures->counts[MPROOF_FLOPS_EXTRAPOLATED] +=
        flops * block->sums[MPROOF_BLOCK_EXTRAPOLATED_RUNS];
    figures->counts[MPROOF_FLOPS_ERROR] += flops * block->sums[MPROOF_BLOCK_ERROR_RUNS];
    figures->traits[at->trait] += runs;

    /* Time is shared out by instructions, and all that concerns memory by bytes. */
    double time_share = 1.0 / whole->instructions;
    double memory_share = whole->bytes ? (double)at->work.bytes / whole->bytes : time_share;
    for (int sum = 0; sum < MPROOF_BLOCK_SUMS; sum++)
        figures->sums[sum] +=
            block->sums[sum] * (sum == MPROOF_BLOCK_NS ? time_share : memory_share);
    segment->last_instruction = at->pc;
}

static void add_last_edges(struct function_graph *graph, struct segment *segment,
                           const struct node_block *block, const struct instruction *last)
{
    double runs = block->sums[MPROOF_BLOCK_RUNS], taken = 0;
    if (last->flow == FLOW_JUMP || last->flow == FLOW_BRANCH || last->flow == FLOW_COUNT_BRANCH) {
        taken = block->sums[MPROOF_BLOCK_BRANCHES_TAKEN];
        mproof_graph_add_edge(graph, segment, last->target, taken);
    }
    segment->jumps_anywhere = last->flow == FLOW_JUMP_INDIRECT && !last->rip_relative;
    if (last->flow != FLOW_JUMP_INDIRECT && last->flow != FLOW_RETURN)
        mproof_graph_add_edge(graph, segment, last->pc + last->length, runs - taken);
}

static void add_block(struct function_graph *graph, const struct node_block *block)
{
    struct instruction instructions[BLOCK_INSTRUCTIONS];
    struct work whole = {0};
    int count = 0;
    for (size_t at = 0;
         count < BLOCK_INSTRUCTIONS && mproof_decode(block->code + at, block->length - at,
                                                     block->address + at, &instructions[count]);
         at += instructions[count++].length)
        mproof_work_add(&whole, &instructions[count].work);

    struct segment *segment = NULL;
    for (int i = 0; i < count; i++) {
        if (!segment || instructions[i].pc >= segment[1].address) {
            struct segment *next = mproof_graph_segment_at(graph, instructions[i].pc);
            if (segment)
                mproof_graph_add_edge(graph, segment, next->address,
                                      block->sums[MPROOF_BLOCK_RUNS]);
            segment = next;
            segment->runs += block->sums[MPROOF_BLOCK_RUNS];
            if (!segment->block ||
                block->sums[MPROOF_BLOCK_NS] > segment->block->sums[MPROOF_BLOCK_NS])
                segment->block = block;
        }
        add_instruction(segment, block, &instructions[i], &whole);
    }
    if (segment)
        add_last_edges(graph, segment, block, &instructions[count - 1]);
}

struct function_graph *mproof_graph_build(const struct node_function *function)
{
    struct function_graph *graph = mproof_graph_new(function);
    for (size_t i = 0; i < function->block_count; i++)
        add_block(graph, &function->blocks[i]);
    mproof_graph_finish(graph);
    return graph;
}
