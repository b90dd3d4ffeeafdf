/* How evenly time, FLOPs and bytes are spread over a group, and the POP efficiencies. */
#include "merge/statistics/balance.h"
#include "merge/arithmetic.h"

/* One quantity of each member, side by side: a large group's members fit in no cache. */
struct column {
    double *values;
    double sum, min, max;
    const struct mproof_participant *holder; /* of the max; of equals, the lowest rank */
};

struct tally {
    struct column useful_seconds, flops, dram_bytes;
    double l1_bytes, own_seconds, mpi_seconds, wait_seconds;
    double slowest_node; /* the largest of the nodes' mean useful times */
};

static inline void enter(struct column *column, size_t index,
                         const struct mproof_participant *member, double value)
{
    column->values[index] = value;
    column->sum += value;
    column->min = mproof_at_most(column->min, value);
    if (value > column->max || (value == column->max && member->rank < column->holder->rank)) {
        column->max = value;
        column->holder = member;
    }
}

/* `room` holds three values for each member. */
static struct tally tally_up(struct mproof_rank_group group, double *room)
{
    struct column empty = {room, 0, INFINITY, -INFINITY, group.members};
    struct tally tally = {.useful_seconds = empty, .flops = empty, .dram_bytes = empty};
    tally.flops.values += group.count;
    tally.dram_bytes.values += 2 * group.count;
    for (size_t index = 0; group.count;) {
        struct mproof_rank_group node = mproof_group_take_node(&group);
        double node_seconds = 0;
        for (size_t i = 0; i < node.count; i++, index++) {
            const struct mproof_participant *member = &node.members[i];
            enter(&tally.useful_seconds, index, member, member->useful_seconds);
            enter(&tally.flops, index, member, member->counts[MPROOF_FLOPS]);
            enter(&tally.dram_bytes, index, member, member->dram_bytes);
            tally.l1_bytes += member->counts[MPROOF_L1_BYTES];
            tally.own_seconds += member->seconds - member->tool_seconds;
            tally.mpi_seconds += member->mpi_seconds;
            tally.wait_seconds += member->wait_seconds;
            node_seconds += member->useful_seconds;
        }
        tally.slowest_node = fmax(tally.slowest_node, node_seconds / (double)node.count);
    }
    return tally;
}

static struct mproof_spread spread_of(const struct mproof_analysis *analysis,
                                      const struct column *column, size_t count)
{
    if (isnan(column->sum))
        return (struct mproof_spread){NAN, NAN, NAN, NAN, NAN, NAN, NULL, NAN};
    const struct mproof_profile *profile = analysis->profile;
    /* Rounding must not put the mean of equal values beside them. */
    double mean = fmin(fmax(column->sum / (double)count, column->min), column->max);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (column->values[i] - mean) * (column->values[i] - mean);
    return (struct mproof_spread){
        .min = column->min,
        .mean = mean,
        .median = mproof_median(column->values, count),
        .max = column->max,
        .deviation = sqrt(squares / (double)count),
        .max_rank = profile->ranks.rows[column->holder->rank].rank,
        .max_node = mproof_analysis_name(analysis, profile->nodes.rows[column->holder->node].name),
        .imbalance_percent = 100 * (mproof_ratio(column->max, mean) - 1),
    };
}

/* The rank's work over the mean; unknown if the quantity is too small to be what took the time. */
static double work_ratio(const struct mproof_participant *rank, enum mproof_metric metric,
                         double mean)
{
    double work = rank->counts[metric];
    return mproof_measures_work(work, rank->useful_seconds) ? work / mean : NAN;
}

static const char *find_cause(const struct tally *tally, const struct mproof_balance *balance)
{
    double extra_time = balance->imbalance_percent / 100;
    if (!(extra_time >= 0.05))
        return NULL;
    const struct mproof_participant *slowest = tally->useful_seconds.holder;
    double extra_work =
        fmax(work_ratio(slowest, MPROOF_FLOPS, balance->flops.mean),
             work_ratio(slowest, MPROOF_L1_BYTES, tally->l1_bytes / balance->ranks)) -
        1;
    if (isnan(extra_work))
        return NULL;
    if (extra_work >= 0.6 * extra_time)
        return "work";
    return extra_work <= 0.25 * extra_time ? "speed" : "both";
}

void mproof_group_balance(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                          double own_seconds, struct mproof_balance *balance)
{
    struct mproof_workspace *workspace = analysis->workspace;
    workspace->scratch = mproof_reserve(workspace->scratch, &workspace->scratch_capacity,
                                        3 * group.count, sizeof(double));
    struct tally tally = tally_up(group, workspace->scratch);
    struct mproof_spread useful = spread_of(analysis, &tally.useful_seconds, group.count);
    double ranks = (double)group.count;
    *balance = (struct mproof_balance){
        .ranks = ranks,
        .rank_seconds = tally.own_seconds,
        .load_balance = mproof_ratio(useful.mean, useful.max),
        .communication_efficiency = mproof_ratio(useful.max, own_seconds),
        .parallel_efficiency = mproof_ratio(useful.mean, own_seconds),
        .imbalance_percent = useful.imbalance_percent,
        .between_nodes = mproof_ratio(useful.mean, tally.slowest_node),
        .within_nodes = mproof_ratio(tally.slowest_node, useful.max),
        .thread_balance = NAN,
        .gain_seconds = useful.max - useful.mean,
        .mpi_seconds = tally.mpi_seconds / ranks,
        .wait_seconds = tally.wait_seconds / ranks,
        .transfer_seconds = (tally.mpi_seconds - tally.wait_seconds) / ranks,
        .useful_seconds = useful,
        .flops = spread_of(analysis, &tally.flops, group.count),
        .dram_bytes = spread_of(analysis, &tally.dram_bytes, group.count),
    };
    balance->cause = find_cause(&tally, balance);
}
