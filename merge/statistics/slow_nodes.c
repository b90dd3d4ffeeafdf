/* Finds nodes that do the same work as their peers more slowly. */
#include "merge/statistics/group.h"
#include "merge/statistics/steps.h"

#define SLOW_BELOW 0.85
#define SAME_WORK_WITHIN 0.2

static double work_of(const struct mproof_analysis *analysis,
                      const struct mproof_node_summary *node)
{
    const struct mproof_balance *job = &analysis->job.balance;
    bool by_flops = mproof_measures_work(job->flops.mean, job->useful_seconds.mean);
    double work = by_flops ? node->dot.flops : node->dot.at[MPROOF_LEVEL_L1].bytes;
    double seconds = node->balance.useful_seconds.mean;
    bool usable = seconds > 0 && !node->dot.undercounted;
    return usable && mproof_measures_work(work, seconds * node->balance.ranks) ? work : NAN;
}

static double speed_of(const struct mproof_analysis *analysis,
                       const struct mproof_node_summary *node)
{
    return work_of(analysis, node) / node->balance.useful_seconds.mean;
}

/* The upper median, so that the faster of two nodes is the reference. */
static double typical(const struct mproof_analysis *analysis, const uint32_t *peers, size_t count,
                      double of(const struct mproof_analysis *, const struct mproof_node_summary *))
{
    double *values = analysis->workspace->scratch;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        values[known] = of(analysis, &analysis->nodes.rows[peers[i]]);
        known += !isnan(values[known]);
    }
    return known > 1 ? mproof_select(values, known, known / 2) : NAN;
}

static void compare_peers(struct mproof_analysis *analysis, const uint32_t *peers, size_t count)
{
    double speed = typical(analysis, peers, count, speed_of);
    double work = typical(analysis, peers, count, work_of);
    for (size_t i = 0; i < count; i++) {
        struct mproof_node_summary *node = &analysis->nodes.rows[peers[i]];
        node->relative_speed = speed_of(analysis, node) / speed;
        node->slow = node->relative_speed < SLOW_BELOW &&
                     fabs(work_of(analysis, node) / work - 1) <= SAME_WORK_WITHIN;
    }
}

void mproof_find_slow_nodes(struct mproof_analysis *analysis)
{
    /* A half-filled node has more bandwidth for each rank, so peers have as many ranks. */
    struct mproof_keys kinds = {0};
    uint32_t *kind_of = mproof_kept_array(analysis->nodes.count, uint32_t);
    for (size_t i = 0; i < analysis->nodes.count; i++) {
        size_t key[] = {analysis->nodes.rows[i].type_row,
                        analysis->workspace->node_totals[i].ranks};
        kind_of[i] = mproof_keys_number(&kinds, key, sizeof(key));
    }
    struct mproof_buckets peers =
        mproof_buckets_sort(kind_of, sizeof(*kind_of), analysis->nodes.count, kinds.count, NULL);
    for (size_t kind = 0; kind < kinds.count; kind++)
        compare_peers(analysis, &peers.items[peers.starts[kind]],
                      peers.starts[kind + 1] - peers.starts[kind]);
    mproof_keys_clear(&kinds);
}
