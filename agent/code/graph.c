/* Decodes a function's blocks again, with the engine's own decoder, into segments and edges. */
#include "agent/code/graph.h"

#include <stdlib.h>

#include "common/memory.h"
#include "wrapper/engine/arch.h"

enum {
    MOST_GUESSED_EDGES = 100000
};

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* A graph whose segments are still empty. */
static struct function_graph *cut_into_segments(const struct node_function *function)
{
    size_t cut_count = 2 * function->block_count;
    uint64_t *cuts = mproof_allocate(cut_count, sizeof(*cuts));
    for (size_t i = 0; i < function->block_count; i++) {
        cuts[2 * i] = function->blocks[i].address;
        cuts[2 * i + 1] = function->blocks[i].address + function->blocks[i].length;
    }
    qsort(cuts, cut_count, sizeof(*cuts), by_value);

    struct function_graph *graph = mproof_allocate(1, sizeof(*graph));
    graph->segments = mproof_allocate(cut_count + 1, sizeof(*graph->segments)); /* and a sentinel */
    for (size_t i = 0; i < cut_count; i++) {
        if (i && cuts[i] == cuts[i - 1])
            continue;
        graph->segments[graph->segment_count].address = cuts[i];
        graph->segments[graph->segment_count++].loop = NO_LOOP;
    }
    free(cuts);
    return graph;
}

struct segment *mproof_graph_segment_at(const struct function_graph *graph, uint64_t address)
{
    size_t low = 0, high = graph->segment_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(graph->segments[middle].address <= address ? &low : &high) = middle;
    }
    return &graph->segments[low];
}

static void append_edge(struct function_graph *graph, size_t from, size_t to, double runs)
{
    graph->edges = mproof_reserve(graph->edges, &graph->edge_capacity, graph->edge_count + 1,
                                  sizeof(*graph->edges));
    graph->edges[graph->edge_count++] = (struct edge){from, to, runs};
}

static void add_edge(struct function_graph *graph, const struct segment *from, uint64_t to,
                     double runs)
{
    const struct segment *target = runs > 0 ? mproof_graph_segment_at(graph, to) : NULL;
    if (target && target->address == to)
        append_edge(graph, from - graph->segments, target - graph->segments, runs);
}

/* The targets of a jump table are the segments that ran more often than known edges explain. */
static void guess_indirect_edges(struct function_graph *graph)
{
    const struct segment *segments = graph->segments;
    size_t count = graph->segment_count;
    double *explained = mproof_allocate(count, sizeof(*explained)), jumps = 0;
    for (size_t i = 0; i < graph->edge_count; i++)
        explained[graph->edges[i].to] += graph->edges[i].runs;
    for (size_t from = 0; from < count; from++)
        jumps += segments[from].jumps_anywhere ? segments[from].runs : 0;
    for (size_t to = 1; jumps > 0 && to < count; to++) {
        double share = (segments[to].runs - explained[to]) / jumps;
        for (size_t from = 0; share > 0 && from < count && graph->edge_count < MOST_GUESSED_EDGES;
             from++)
            if (segments[from].jumps_anywhere)
                append_edge(graph, from, to, share * segments[from].runs);
    }
    free(explained);
}

static int by_source(const void *a, const void *b)
{
    const struct edge *first = a, *second = b;
    return (first->from > second->from) - (first->from < second->from);
}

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
    segment->instructions++;
}

static void add_last_edges(struct function_graph *graph, struct segment *segment,
                           const struct node_block *block, const struct instruction *last)
{
    double runs = block->sums[MPROOF_BLOCK_RUNS], taken = 0;
    if (last->flow == FLOW_JUMP || last->flow == FLOW_BRANCH || last->flow == FLOW_COUNT_BRANCH) {
        taken = block->sums[MPROOF_BLOCK_BRANCHES_TAKEN];
        add_edge(graph, segment, last->target, taken);
    }
    segment->jumps_anywhere = last->flow == FLOW_JUMP_INDIRECT && !last->rip_relative;
    if (last->flow != FLOW_JUMP_INDIRECT && last->flow != FLOW_RETURN)
        add_edge(graph, segment, last->pc + last->length, runs - taken);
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
                add_edge(graph, segment, next->address, block->sums[MPROOF_BLOCK_RUNS]);
            segment = next;
            segment->runs += block->sums[MPROOF_BLOCK_RUNS];
            segment->instructions = 0;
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
    struct function_graph *graph = cut_into_segments(function);
    for (size_t i = 0; i < function->block_count; i++)
        add_block(graph, &function->blocks[i]);
    guess_indirect_edges(graph);
    if (graph->edge_count)
        qsort(graph->edges, graph->edge_count, sizeof(*graph->edges), by_source);
    for (size_t i = graph->edge_count; i--;) {
        graph->segments[graph->edges[i].from].edges = &graph->edges[i];
        graph->segments[graph->edges[i].from].edge_count++;
    }
    return graph;
}

void mproof_graph_free(struct function_graph *graph)
{
    for (size_t i = 0; i < graph->segment_count; i++)
        free(graph->segments[i].dataflow);
    free(graph->segments);
    free(graph->edges);
    free(graph->loops);
    free(graph);
}
