/* What the addresses of a loop say beyond the watch, and about the loop as it was written. */
#include <math.h>
#include <stdlib.h>

#include "agent/code/dependence/execution.h"
#include "wrapper/engine/instruction.h"

enum {
    /* Had the places been drawn at random, so many pairs would have met. The odds of none: e^-12.
     */
    EXPECTED_MEETINGS = 12,
    MOST_PAIRS = 1 << 18,
    MOST_TRACED_NODES = 512,
};

#define SURE_SHARE 0.8 /* of the mean trips, which may be an estimate: so far the loop does go */

static const struct dataflow *dataflow_of(const struct node *node)
{
    return &node->instruction->dataflow;
}

static bool is_strided(const struct node *node)
{
    return node->walk.stride && !node->walk.is_irregular;
}

/* Where it would have begun in the first watched iteration. */
static int64_t origin_of(const struct node *node)
{
    return node->walk.first - (node->walk.first_iteration - 1) * node->walk.stride;
}

static bool is_single(const struct node *node)
{
    return node->walk.accesses == node->iterations;
}

/* The stores that the compiler made of one in the source, by unrolling. */
static bool are_copies(const struct node *a, const struct node *b)
{
    return dataflow_of(b)->stores && is_strided(b) && a->walk.stride == b->walk.stride &&
           llabs(origin_of(a) - origin_of(b)) < llabs(a->walk.stride) &&
           a->instruction->line == b->instruction->line;
}

/* Integers in a vector are taken for 32 bits wide, as most are. */
static double lanes_of(const struct execution *execution, const struct node *store)
{
    int element = 0, bytes = dataflow_of(store)->bytes;
    for (size_t i = 0; i < execution->node_count; i++)
        if (dataflow_of(&execution->nodes[i])->element_bytes > element)
            element = dataflow_of(&execution->nodes[i])->element_bytes;
    return element ? fmax(bytes / (double)element, 1) : bytes > 8 ? bytes / 4.0 : 1;
}

/* The bytes by which a store moves on in one iteration of the source. */
static double source_stride(const struct execution *execution, const struct node *store)
{
    int copies = 0;
    uint64_t offsets = 0;
    for (const struct node *node = execution->nodes;
         node < execution->nodes + execution->node_count; node++) {
        if (!are_copies(store, node))
            continue;
        /* Two branches may store to the same place. */
        uint64_t bit = UINT64_C(1) << (uint64_t)origin_of(node) / dataflow_of(store)->bytes % 64;
        copies += !(offsets & bit);
        offsets |= bit;
    }
    return (double)store->walk.stride / (copies * lanes_of(execution, store));
}

static bool feeds(const struct execution *execution, uint32_t source, uint32_t node, bool *tried)
{
    if (node == source)
        return true;
    tried[node] = true;
    for (uint32_t at = execution->nodes[node].first_link; at != NO_NODE;
         at = execution->links[at].next) {
        const struct link *link = &execution->links[at];
        if (link->kind <= LINK_MEMORY && link->is_within && !tried[link->from] &&
            feeds(execution, source, link->from, tried))
            return true;
    }
    return false;
}

/* Of the strided stores that take a node's value, the one of the earliest source iteration. */
static const struct node *first_store_fed(const struct execution *execution, uint32_t source,
                                          const struct node *like)
{
    const struct node *first = NULL;
    for (uint32_t i = 0; i < execution->node_count; i++) {
        const struct node *node = &execution->nodes[i], *kin = like ?: first;
        bool tried[MOST_TRACED_NODES] = {false};
        if (dataflow_of(node)->stores && is_strided(node) && is_single(node) &&
            (!kin || are_copies(kin, node)) &&
            (!first || (origin_of(node) < origin_of(first)) == (node->walk.stride > 0)) &&
            feeds(execution, source, i, tried))
            first = node;
    }
    return first;
}

/* Each end of the link is placed among the source's iterations by the store that it leads to. */
double mproof_source_distance(const struct execution *execution, const struct link *link)
{
    if (execution->node_count > MOST_TRACED_NODES)
        return link->nearest;
    const struct node *earlier = first_store_fed(execution, link->from, NULL);
    const struct node *later = first_store_fed(execution, link->to, earlier);
    if (!earlier || !later)
        return link->nearest;
    int64_t bytes = link->nearest * later->walk.stride + origin_of(later) - origin_of(earlier);
    double distance = round((double)(bytes - link->offset) / source_stride(execution, later));
    /* A shuffle may hand the last lane of one vector to the first of the next. */
    if (link->kind == LINK_REGISTER && dataflow_of(&execution->nodes[link->to])->joins_vectors)
        distance -= lanes_of(execution, later) - 1;
    return fmax(distance, 1);
}

struct outlook {
    const struct execution *execution;
    double before, after; /* iterations that may lie on either side of those watched */
    double trips;
    struct finding *finding;
};

/* Indices that mostly rise or fall go on at their mean pace. Others keep to the range they had. */
static void reach_of(const struct outlook *outlook, const struct node *node, double *low,
                     double *high)
{
    const struct walk *walk = &node->walk;
    bool is_erratic = walk->later_starts < 3 * walk->earlier_starts &&
                      walk->earlier_starts < 3 * walk->later_starts;
    double pace = !walk->is_irregular ? (double)walk->stride
                  : is_erratic
                      ? 0
                      : (double)(walk->latest - walk->first) / outlook->execution->iterations;
    double back = -pace * outlook->before, forth = pace * outlook->after;
    *low = (double)walk->low + fmin(back, forth);
    *high = (double)walk->high + fmax(back, forth);
}

/* With equal strides, the accesses meet at a fixed distance or never. */
static void judge_parallel(const struct outlook *outlook, uint32_t store, uint32_t other)
{
    const struct execution *execution = outlook->execution;
    const struct node *first = &execution->nodes[store], *second = &execution->nodes[other];
    int64_t stride = first->walk.stride, gap = origin_of(first) - origin_of(second);
    double distance = fabs((double)gap / (double)stride);
    if (distance + 1 < execution->iterations || distance > outlook->trips - 1)
        return;
    if (!is_single(first) || !is_single(second) || distance > SURE_SHARE * outlook->trips) {
        mproof_finding_add(outlook->finding, MPROOF_DEPENDENCE_MAY_OVERLAP, NAN, store, other);
        return;
    }
    int64_t period = llabs(stride), ahead = (gap % period + period) % period;
    if (ahead >= dataflow_of(second)->bytes && period - ahead >= dataflow_of(first)->bytes)
        return;
    bool stores_first = (gap > 0) == (stride > 0);
    struct link link = {
        .from = store, .to = other, .nearest = (uint32_t)fmin(distance, UINT32_MAX)};
    link.offset = link.nearest * stride - gap;
    if (!stores_first)
        link = (struct link){.from = other,
                             .to = store,
                             .nearest = link.nearest,
                             .offset = link.nearest * stride + gap};
    mproof_finding_add(outlook->finding,
                       dataflow_of(second)->stores ? MPROOF_DEPENDENCE_STORE_AFTER_STORE
                       : stores_first              ? MPROOF_DEPENDENCE_LOAD_AFTER_STORE
                                                   : MPROOF_DEPENDENCE_STORE_AFTER_LOAD,
                       mproof_source_distance(execution, &link), store, other);
}

/* Stores by an index that never met: a permutation, or too few to tell? */
static bool would_have_met(const struct execution *execution, const struct node *store)
{
    const struct walk *walk = &store->walk;
    double places = (double)(walk->high - walk->low) / dataflow_of(store)->bytes;
    double pairs = (double)walk->accesses * walk->accesses / 2 * (1 - 1.0 / execution->iterations);
    return !(walk->rises && walk->falls) || pairs >= EXPECTED_MEETINGS * places;
}

static void judge_pair(const struct outlook *outlook, uint32_t store, uint32_t other)
{
    const struct execution *execution = outlook->execution;
    const struct node *first = &execution->nodes[store], *second = &execution->nodes[other];
    if (is_strided(first) && is_strided(second) && first->walk.stride == second->walk.stride) {
        judge_parallel(outlook, store, other);
        return;
    }
    double low[2], high[2];
    reach_of(outlook, first, &low[0], &high[0]);
    reach_of(outlook, second, &low[1], &high[1]);
    if (low[0] >= high[1] || low[1] >= high[0] ||
        (mproof_walk_is_fixed(&first->walk) && mproof_walk_is_fixed(&second->walk)))
        return;
    bool are_both_indexed = first->walk.is_irregular && second->walk.is_irregular;
    bool is_same_place = first->walk.first == second->walk.first &&
                         first->walk.low == second->walk.low &&
                         first->walk.high == second->walk.high;
    if (are_both_indexed && would_have_met(execution, first) &&
        (is_same_place ||
         (second->walk.rises && second->walk.falls && would_have_met(execution, second))))
        return;
    mproof_finding_add(outlook->finding,
                       are_both_indexed                              ? MPROOF_DEPENDENCE_SCATTERED
                       : execution->saw_entry || execution->saw_exit ? MPROOF_DEPENDENCE_MAY_OVERLAP
                                                                     : MPROOF_DEPENDENCE_UNPLACED,
                       NAN, store, other);
}

/* The linker's slots for calls lie right before a program's static arrays. */
static bool touches_data(const struct node *node)
{
    return node->walk.accesses && dataflow_of(node)->flow == FLOW_NEXT;
}

void mproof_execution_judge_walks(const struct execution *execution, double trips,
                                  struct finding *finding)
{
    /* A watch that begins at the entry misses the iteration that the code before runs into. */
    double unwatched = fmax(trips - execution->iterations, 0);
    struct outlook outlook = {execution, execution->saw_entry ? fmin(unwatched, 1) : unwatched,
                              execution->saw_exit ? 0 : fmax(unwatched - execution->saw_entry, 0),
                              trips, finding};
    bool is_whole = execution->saw_entry && execution->saw_exit;
    size_t pairs = 0;
    for (uint32_t store = 0; store < execution->node_count; store++) {
        const struct node *node = &execution->nodes[store];
        if (!dataflow_of(node)->stores || node->walk.is_private || dataflow_of(node)->stack_offset)
            continue;
        finding->features |=
            MPROOF_LOOP_STORES | (node->walk.is_irregular ? MPROOF_LOOP_STORES_BY_INDEX : 0);
        if (is_whole)
            continue;
        /* One that ran once has shown no stride. */
        if (node->iterations < 2 || (pairs += execution->node_count) > MOST_PAIRS) {
            mproof_finding_add(finding, MPROOF_DEPENDENCE_SCATTERED, NAN, store, NO_NODE);
            continue;
        }
        for (uint32_t other = 0; other < execution->node_count; other++)
            if (touches_data(&execution->nodes[other]))
                judge_pair(&outlook, store, other);
    }
}
