/* Sums the work of a group of ranks, node by node, each under its own roofs. */
#include "merge/group.h"

#include "merge/roofline.h"
#include "merge/statistics.h"

/* All of its time, where the time in MPI is not known. */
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
    for (int metric = 0; metric < MPROOF_BASIC_METRIC_COUNT; metric++)
        member.counts[metric] = counts[metric];
    member.dram_bytes =
        mproof_bytes_at(counts, MPROOF_LEVEL_DRAM, profile->ranks.rows[rank].dram_source);
    return member;
}

static struct mproof_group take(struct mproof_group *rest, size_t count)
{
    struct mproof_group taken = {rest->members, count, rest->details};
    rest->members += count;
    rest->count -= count;
    return taken;
}

struct mproof_group mproof_group_take_node(struct mproof_group *rest)
{
    size_t count = 1;
    while (count < rest->count && rest->members[count].node == rest->members[0].node)
        count++;
    return take(rest, count);
}

struct mproof_group mproof_group_take_type(const struct mproof_profile *profile,
                                           struct mproof_group *rest)
{
    const struct mproof_node_row *nodes = profile->nodes.rows;
    size_t count = 1;
    while (count < rest->count &&
           nodes[rest->members[count].node].type == nodes[rest->members[0].node].type)
        count++;
    return take(rest, count);
}

/* Where only some of a node's ranks take part, only their cores count. */
static uint32_t count_cores(const struct mproof_analysis *analysis, struct mproof_group on_node)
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

static void add_node(const struct mproof_analysis *analysis, struct mproof_group on_node,
                     double own_seconds, struct mproof_work *work)
{
    uint32_t node = on_node.members->node;
    double counts[MPROOF_METRIC_COUNT] = {0};
    for (size_t i = 0; i < on_node.count; i++)
        mproof_add_each(counts, on_node.members[i].counts, MPROOF_BASIC_METRIC_COUNT);
    for (int metric = MPROOF_BASIC_METRIC_COUNT; metric < MPROOF_METRIC_COUNT; metric++)
        counts[metric] = on_node.details[node] ? on_node.details[node][metric] : NAN;

    const struct mproof_machine *machine =
        mproof_machine_at(analysis, node, count_cores(analysis, on_node));
    struct mproof_limits limits = mproof_limits_for(machine, counts, own_seconds);
    mproof_work_add(work, counts, &limits, &analysis->workspace->node_totals[node]);
}

void mproof_group_summarise(const struct mproof_analysis *analysis, struct mproof_group group,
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
    for (struct mproof_group rest = group; rest.count;)
        add_node(analysis, mproof_group_take_node(&rest), seconds - tool_seconds, &work);
    mproof_work_place(&work, seconds, tool_seconds, dot);
    dot->time_share = mproof_ratio(mproof_own_seconds(dot), mproof_own_seconds(&analysis->job.dot));
    mproof_group_balance(analysis, group, mproof_own_seconds(dot), balance);
    if (isnan(balance->mpi_seconds) && !dot->why_null)
        dot->why_null = MPROOF_WHY_NO_BALANCE;
}
