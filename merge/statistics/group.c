/* The members of a group of ranks, and its parts by node and by node type. */
#include "merge/statistics/group.h"

#include "merge/arithmetic.h"
#include "merge/statistics/roofline.h"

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
            mproof_at_most(counts[MPROOF_TOOL_NS] * 1e-9, mproof_most_outside_mpi(&member));
    member.useful_seconds = member.seconds - member.mpi_seconds - member.tool_seconds;
    member.wait_seconds = mproof_at_most(times->wait_seconds, member.mpi_seconds);
    for (int metric = 0; metric < MPROOF_BASIC_METRIC_COUNT; metric++)
        member.counts[metric] = counts[metric];
    member.dram_bytes =
        mproof_bytes_at(counts, MPROOF_LEVEL_DRAM, profile->ranks.rows[rank].dram_source);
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
