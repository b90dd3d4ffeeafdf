/* Sums the work of a group of ranks, node by node, each under its own roofs. */
#include "merge/statistics/group_summary.h"

#include "merge/statistics/balance.h"
#include "merge/statistics/roofline.h"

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
                    &analysis->workspace->node_totals[node]);
}

void mproof_group_summarise(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                            struct mproof_dot *dot, struct mproof_balance *balance)
{
    /* mproof delayed the group by as much as it delayed the ranks that the others waited for. */
    double seconds = 0, with_tool = 0, without_tool = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct mproof_participant *member = &group.members[i];
        seconds = mproof_at_least(seconds, member->seconds);
        with_tool = mproof_at_least(with_tool, mproof_most_outside_mpi(member));
        without_tool =
            mproof_at_least(without_tool, mproof_most_outside_mpi(member) - member->tool_seconds);
    }
    double tool_seconds = with_tool - without_tool;

    struct mproof_work work = {0};
    for (struct mproof_rank_group rest = group; rest.count;)
        add_node(analysis, mproof_group_take_node(&rest), seconds - tool_seconds, &work);
    mproof_work_place(&work, seconds, tool_seconds, dot);
    dot->time_share = mproof_ratio(mproof_own_seconds(dot), mproof_own_seconds(&analysis->job.dot));
    mproof_group_balance(analysis, group, mproof_own_seconds(dot), balance);
    if (isnan(balance->mpi_seconds) && !dot->why_null)
        dot->why_null = MPROOF_WHY_NO_BALANCE;
}
