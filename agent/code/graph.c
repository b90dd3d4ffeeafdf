/* Segments and edges. */
#include "agent/code/graph.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    MOST_GUESSED_EDGES = 100000
};

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

struct function_graph *mproof_graph_new(const struct node_function *function)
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

void mproof_graph_add_edge(struct function_graph *graph, const struct segment *from, uint64_t to,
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

void mproof_graph_finish(struct function_graph *graph)
{
    guess_indirect_edges(graph);
    if (graph->edge_count)
        qsort(graph->edges, graph->edge_count, sizeof(*graph->edges), by_source);
    for (size_t i = graph->edge_count; i--;) {
        graph->segments[graph->edges[i].from].first_edge = i;
        graph->segments[graph->edges[i].from].edge_count++;
    }
}

void mproof_graph_free(struct function_graph *graph)
{
    if (!graph)
        return;
    free(graph->segments);
    free(graph->edges);
    free(graph->loops);
    free(graph);
}
