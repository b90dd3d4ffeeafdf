/*
 * A loop is a strongly connected part of the graph. Its header is where control mostly comes in,
 * and its inner loops are what stays connected without the edges to that header. Unlike a search
 * by dominators, this needs no entry point, which a function that was already running lacks.
 */
#include <stdlib.h>

#include "agent/code/graph.h"
#include "common/memory.h"

enum {
    DEEPEST_LOOP = 32,
    MOST_SEGMENTS = 20000, /* bounds the recursion */
};

/* Tarjan's algorithm, among the segments that are directly in `loop`. */
struct search {
    struct function_graph *graph;
    uint32_t loop;
    uint32_t *order, *stack; /* order: 0 before the visit, UINT32_MAX once its part is done */
    uint32_t visited, height;
    double *inflow; /* from inside the segment's innermost loop so far */
};

static bool leaves(const struct function_graph *graph, const struct segment *from)
{
    for (size_t i = 0; i < from->edge_count; i++)
        if (graph->segments[from->edges[i].to].loop != from->loop)
            return true;
    return false;
}

static void choose_header(struct search *search, struct loop *loop, const uint32_t *members,
                          size_t count)
{
    const struct function_graph *graph = search->graph;
    for (size_t i = 0; i < count; i++)
        search->inflow[members[i]] = 0;
    for (size_t i = 0; i < count; i++) {
        const struct segment *from = &graph->segments[members[i]];
        for (size_t e = 0; e < from->edge_count; e++)
            search->inflow[from->edges[e].to] += from->edges[e].runs;
    }
    double most = -1;
    for (size_t i = 0; i < count; i++) {
        double entries = graph->segments[members[i]].runs - search->inflow[members[i]];
        loop->entries += entries > 0 ? entries : 0;
        if (entries > most || i == 0) {
            most = entries;
            loop->header = members[i];
        }
    }
}

static void count_trips(const struct function_graph *graph, struct loop *loop,
                        const uint32_t *members, size_t count)
{
    const struct segment *header = &graph->segments[loop->header];
    double most = 0, closings = 0;
    loop->branch = header->last_instruction;
    for (size_t i = 0; i < count; i++) {
        const struct segment *from = &graph->segments[members[i]];
        for (size_t e = 0; e < from->edge_count; e++) {
            if (from->edges[e].to != loop->header)
                continue;
            closings += from->edges[e].runs;
            if (from->edges[e].runs > most && leaves(graph, from)) {
                most = from->edges[e].runs;
                loop->branch = from->last_instruction;
            }
        }
    }
    /* A loop that tests at its top passes its header once more than it runs its body. */
    loop->iterations = !most && leaves(graph, header) ? closings : header->runs;
}

static void add_loop(struct search *search, const uint32_t *members, size_t count)
{
    struct function_graph *graph = search->graph;
    graph->loops = mproof_reserve(graph->loops, &graph->loop_capacity, graph->loop_count + 1,
                                  sizeof(*graph->loops));
    struct loop *loop = &graph->loops[graph->loop_count];
    *loop =
        (struct loop){.parent = search->loop,
                      .depth = search->loop == NO_LOOP ? 1 : graph->loops[search->loop].depth + 1};
    for (size_t i = 0; i < count; i++)
        graph->segments[members[i]].loop = graph->loop_count;
    graph->loop_count++;
    choose_header(search, loop, members, count);
    count_trips(graph, loop, members, count);
}

/* Returns the earliest segment on the stack that can be reached from this one. */
static uint32_t visit(struct search *search, uint32_t segment)
{
    const struct function_graph *graph = search->graph;
    uint32_t base = search->height, earliest = search->order[segment] = ++search->visited;
    bool closes_itself = false;
    search->stack[search->height++] = segment;
    for (size_t i = 0; i < graph->segments[segment].edge_count; i++) {
        uint32_t to = graph->segments[segment].edges[i].to;
        if (graph->segments[to].loop != search->loop ||
            (search->loop != NO_LOOP && to == graph->loops[search->loop].header))
            continue;
        closes_itself |= to == segment;
        uint32_t reached = search->order[to] ? search->order[to] : visit(search, to);
        earliest = reached < earliest ? reached : earliest;
    }
    if (earliest != search->order[segment])
        return earliest;
    if (search->height - base > 1 || closes_itself)
        add_loop(search, search->stack + base, search->height - base);
    while (search->height > base)
        search->order[search->stack[--search->height]] = UINT32_MAX;
    return UINT32_MAX;
}

static void search_in(struct search *search, uint32_t loop)
{
    const struct function_graph *graph = search->graph;
    search->loop = loop;
    search->visited = 0;
    for (size_t i = 0; i < graph->segment_count; i++)
        search->order[i] = 0;
    for (size_t i = 0; i < graph->segment_count; i++)
        if (graph->segments[i].loop == loop && !search->order[i])
            visit(search, i);
}

void mproof_graph_find_loops(struct function_graph *graph)
{
    size_t count = graph->segment_count;
    if (count > MOST_SEGMENTS)
        return;
    struct search search = {.graph = graph,
                            .order = mproof_allocate(count, sizeof(uint32_t)),
                            .stack = mproof_allocate(count, sizeof(uint32_t)),
                            .inflow = mproof_allocate(count, sizeof(double))};
    search_in(&search, NO_LOOP);
    for (uint32_t loop = 0; loop < graph->loop_count; loop++)
        if (graph->loops[loop].depth < DEEPEST_LOOP)
            search_in(&search, loop);
    free(search.order);
    free(search.stack);
    free(search.inflow);
}
