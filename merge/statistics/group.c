/* What a group of ranks did: its work, node by node under their own roofs, and its balance. */
#include "merge/statistics/group.h"

#include <string.h>

#include "merge/statistics/roofline.h"

#define SLEEP_NOISE 0.1 /* of a rank's time: sleep is placed by samples, and ends late */

/* Its time outside MPI; all of its time if that is not known. */
static double most_outside_mpi(const struct mproof_participant *member)
{
    return member->seconds - (member->mpi_seconds > 0 ? member->mpi_seconds : 0);
}

struct mproof_participant mproof_participant_of(const struct mproof_profile *profile, uint32_t rank,
                                                const struct mproof_times *times,
                                                const double *counts)
{
    struct mproof_participant member = {
        .rank = rank,
        .node = profile->ranks.rows[rank].node,
        .seconds = times->seconds,
        .mpi_seconds = mproof_at_most(times->mpi_seconds, times->seconds),
    };
    if (counts[MPROOF_TOOL_NS] > 0)
        member.tool_seconds =
            mproof_at_most(counts[MPROOF_TOOL_NS] * 1e-9, most_outside_mpi(&member));
    member.useful_seconds = member.seconds - member.mpi_seconds - member.tool_seconds;
    member.wait_seconds = mproof_at_most(times->wait_seconds, member.mpi_seconds);
    memcpy(member.counts, counts, sizeof(member.counts));
    member.dram_bytes =
        mproof_bytes_at(counts, MPROOF_LEVEL_DRAM, profile->ranks.rows[rank].dram_source);
    return member;
}

static struct mproof_participant in_whole_run(const struct mproof_profile *profile, uint32_t rank)
{
    const struct mproof_rank_row *row = &profile->ranks.rows[rank];
    return mproof_participant_of(profile, rank, &row->times, row->counts);
}

double mproof_longest_awake_seconds(const struct mproof_profile *profile)
{
    double longest = 0;
    for (uint32_t rank = 0; rank < profile->ranks.count; rank++)
        longest = fmax(longest, in_whole_run(profile, rank).useful_seconds -
                                    profile->ranks.rows[rank].split.of[MPROOF_TIME_BLOCKED]);
    return longest;
}

struct mproof_participant mproof_participant_of_run(const struct mproof_profile *profile,
                                                    uint32_t rank, double longest_awake_seconds)
{
    const struct mproof_rank_row *row = &profile->ranks.rows[rank];
    struct mproof_participant member = in_whole_run(profile, rank);
    double asleep = fmin(fmax(row->split.of[MPROOF_TIME_BLOCKED], 0), member.useful_seconds);
    /* With several threads, the others may work while the main one sleeps. */
    if (row->threads == 1 && asleep > SLEEP_NOISE * member.useful_seconds &&
        member.useful_seconds <= (1 + SLEEP_NOISE) * longest_awake_seconds) {
        member.idle_seconds = asleep;
        member.useful_seconds -= asleep;
    }
    return member;
}

static struct mproof_rank_group take(struct mproof_rank_group *rest, size_t count)
{
    struct mproof_rank_group taken = {rest->members, count, rest->details};
    rest->members += count;
    rest->count -= count;
    return taken;
}

struct mproof_rank_group mproof_group_take_node(struct mproof_rank_group *rest)
{
    size_t count = 1;
    while (count < rest->count && rest->members[count].node == rest->members[0].node)
        count++;
    return take(rest, count);
}

struct mproof_rank_group mproof_group_take_type(const struct mproof_profile *profile,
                                                struct mproof_rank_group *rest)
{
    const struct mproof_node_row *nodes = profile->nodes.rows;
    size_t count = 1;
    while (count < rest->count &&
           nodes[rest->members[count].node].type == nodes[rest->members[0].node].type)
        count++;
    return take(rest, count);
}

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

/* `own_seconds` is the elapsed time without mproof's. */
static void find_balance(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                         double own_seconds, struct mproof_balance *balance)
{
    struct tally tally = tally_up(group, analysis->workspace->scratch);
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
    /* The busiest rank's time is work, waiting and transfer. An ideal network ends only the last.
     */
    const struct mproof_participant *busiest = tally.useful_seconds.holder;
    double ideal_seconds =
        mproof_at_least(own_seconds - (busiest->mpi_seconds - busiest->wait_seconds), useful.max);
    balance->serialisation_efficiency = mproof_ratio(useful.max, ideal_seconds);
    balance->transfer_efficiency =
        isnan(useful.max) ? NAN : mproof_ratio(ideal_seconds, own_seconds);
    balance->cause = find_cause(&tally, balance);
}

/* Where only some of a node's ranks take part, only their cores count. */
static uint32_t count_cores(const struct mproof_analysis *analysis,
                            struct mproof_rank_group on_node)
{
    const struct mproof_node_total *total =
        &analysis->workspace->node_totals[on_node.members->node];
    if (on_node.count >= total->ranks)
        return total->cores;
    double cores = 0;
    for (size_t i = 0; i < on_node.count; i++)
        cores += fmax(analysis->profile->ranks.rows[on_node.members[i].rank].cores, 1);
    double their_part = ceil(total->cores * cores / (double)total->rank_cores);
    return (uint32_t)fmin(fmax(cores, their_part), total->cores);
}

static void add_node(const struct mproof_analysis *analysis, struct mproof_rank_group on_node,
                     double own_seconds, struct mproof_work *work)
{
    uint32_t node = on_node.members->node;
    double counts[MPROOF_METRIC_COUNT] = {0};
    for (size_t i = 0; i < on_node.count; i++)
        mproof_add_each(counts, on_node.members[i].counts, MPROOF_BASIC_METRIC_COUNT);
    for (int metric = MPROOF_BASIC_METRIC_COUNT; metric < MPROOF_METRIC_COUNT; metric++)
        counts[metric] = on_node.details[node] ? on_node.details[node][metric] : NAN;

    const struct mproof_node_roofs *machine =
        mproof_node_roofs_at(analysis, node, count_cores(analysis, on_node));
    struct mproof_limits limits = mproof_limits_for(machine, counts, own_seconds);
    mproof_work_add(work, counts, counts[MPROOF_THREAD_BUSY_NS], &limits,
                    analysis->workspace->node_totals[node].origin);
}

void mproof_group_summarise(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                            struct mproof_dot *dot, struct mproof_balance *balance)
{
    /* mproof delayed the group by as much as it delayed the ranks that the others waited for. */
    double seconds = 0, with_tool = 0, without_tool = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct mproof_participant *member = &group.members[i];
        seconds = mproof_at_least(seconds, member->seconds);
        with_tool = mproof_at_least(with_tool, most_outside_mpi(member));
        without_tool =
            mproof_at_least(without_tool, most_outside_mpi(member) - member->tool_seconds);
    }
    double tool_seconds = with_tool - without_tool;

    struct mproof_work work = {0};
    for (struct mproof_rank_group rest = group; rest.count;)
        add_node(analysis, mproof_group_take_node(&rest), seconds - tool_seconds, &work);
    mproof_work_place(analysis, &work, seconds, tool_seconds, dot);
    find_balance(analysis, group, mproof_own_seconds(dot), balance);
    if (isnan(balance->mpi_seconds) && !dot->why_null)
        dot->why_null = MPROOF_WHY_NO_BALANCE;
}
