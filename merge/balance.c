/* How evenly time, FLOPs and bytes are spread over a group, and the POP efficiencies. */
#include <stdlib.h>

#include "merge/group.h"
#include "merge/roofline.h"
#include "merge/statistics.h"

static double useful_seconds(const struct mproof_participant *member)
{
    return member->useful_seconds;
}

static double flops(const struct mproof_participant *member)
{
    return member->counts[MPROOF_FLOPS];
}

static double l1_bytes(const struct mproof_participant *member)
{
    return member->counts[MPROOF_L1_BYTES];
}

static double dram_bytes(const struct mproof_participant *member)
{
    return mproof_bytes_at(member->counts, MPROOF_LEVEL_DRAM);
}

static double mpi_seconds(const struct mproof_participant *member)
{
    return member->mpi_seconds;
}

static double wait_seconds(const struct mproof_participant *member)
{
    return member->wait_seconds;
}

typedef double quantity(const struct mproof_participant *member);

static inline double mean_of(struct mproof_group group, quantity *of)
{
    double sum = 0;
    for (size_t i = 0; i < group.count; i++)
        sum += of(&group.members[i]);
    return sum / (double)group.count;
}

/* Of equals, the lowest rank. */
static inline const struct mproof_participant *holder_of_max(struct mproof_group group,
                                                             quantity *of)
{
    const struct mproof_participant *holder = group.members;
    for (const struct mproof_participant *member = holder; member < group.members + group.count;
         member++)
        if (of(member) > of(holder) || (of(member) == of(holder) && member->rank < holder->rank))
            holder = member;
    return holder;
}

static inline struct mproof_spread spread_of(const struct mproof_analysis *analysis,
                                             struct mproof_group group, quantity *of)
{
    struct mproof_spread spread = {NAN, mean_of(group, of), NAN, NAN, NAN, NAN, NULL, NAN};
    if (isnan(spread.mean))
        return spread;

    const struct mproof_participant *holder = holder_of_max(group, of);
    spread.min = spread.max = of(holder);
    spread.max_rank = analysis->profile->ranks.rows[holder->rank].rank;
    spread.max_node =
        mproof_analysis_name(analysis, analysis->profile->nodes.rows[holder->node].name);

    double *values = mproof_resize(NULL, group.count, sizeof(double));
    double squares = 0;
    for (size_t i = 0; i < group.count; i++) {
        values[i] = of(&group.members[i]);
        spread.min = mproof_at_most(spread.min, values[i]);
        squares += (values[i] - spread.mean) * (values[i] - spread.mean);
    }
    spread.median = mproof_median(values, group.count);
    free(values);

    spread.mean = fmin(fmax(spread.mean, spread.min), spread.max); /* against rounding */
    spread.deviation = spread.min == spread.max ? 0 : sqrt(squares / (double)group.count);
    spread.imbalance_percent = 100 * (mproof_ratio(spread.max, spread.mean) - 1);
    return spread;
}

/* The rank's work over the mean; unknown if the quantity is too small to be what took the time. */
static double work_ratio(struct mproof_group group, const struct mproof_participant *rank,
                         quantity *of)
{
    return mproof_measures_work(of(rank), rank->useful_seconds) ? of(rank) / mean_of(group, of)
                                                                : NAN;
}

static const char *find_cause(struct mproof_group group, const struct mproof_balance *balance)
{
    double extra_time = balance->imbalance_percent / 100;
    if (!(extra_time >= 0.05))
        return NULL;
    const struct mproof_participant *slowest = holder_of_max(group, useful_seconds);
    double extra_work =
        fmax(work_ratio(group, slowest, flops), work_ratio(group, slowest, l1_bytes)) - 1;
    if (isnan(extra_work))
        return NULL;
    if (extra_work >= 0.6 * extra_time)
        return "work";
    return extra_work <= 0.25 * extra_time ? "speed" : "both";
}

void mproof_group_balance(const struct mproof_analysis *analysis, struct mproof_group group,
                          double own_seconds, struct mproof_balance *balance)
{
    struct mproof_spread useful = spread_of(analysis, group, useful_seconds);
    double slowest_node = NAN;
    for (struct mproof_group rest = group; rest.count;)
        slowest_node = fmax(slowest_node, mean_of(mproof_group_take_node(&rest), useful_seconds));

    *balance = (struct mproof_balance){
        .ranks = (double)group.count,
        .load_balance = mproof_ratio(useful.mean, useful.max),
        .communication_efficiency = mproof_ratio(useful.max, own_seconds),
        .parallel_efficiency = mproof_ratio(useful.mean, own_seconds),
        .imbalance_percent = useful.imbalance_percent,
        .between_nodes = mproof_ratio(useful.mean, slowest_node),
        .within_nodes = mproof_ratio(slowest_node, useful.max),
        .thread_balance = NAN,
        .gain_seconds = useful.max - useful.mean,
        .mpi_seconds = mean_of(group, mpi_seconds),
        .wait_seconds = mean_of(group, wait_seconds),
        .useful_seconds = useful,
        .flops = spread_of(analysis, group, flops),
        .dram_bytes = spread_of(analysis, group, dram_bytes),
    };
    balance->transfer_seconds = balance->mpi_seconds - balance->wait_seconds;
    balance->cause = find_cause(group, balance);
}
