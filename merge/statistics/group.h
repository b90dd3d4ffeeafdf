/* Some ranks in the whole run or in one phase. */
#pragma once

#include "merge/workspace.h"

/* What one rank did. useful + idle + mpi + tool = seconds. */
struct mproof_participant {
    uint32_t rank, node; /* rows of the profile */
    double seconds, useful_seconds, mpi_seconds, wait_seconds, tool_seconds;
    double idle_seconds; /* see mproof_participant_of_run */
    double counts[MPROOF_BASIC_METRIC_COUNT];
    double dram_bytes;
};

struct mproof_rank_group {
    const struct mproof_participant *members; /* those of a type and of a node are contiguous */
    size_t count;
    const double *const *details; /* by node: its sum of every metric; NULL where not known */
};

struct mproof_participant mproof_participant_of(const struct mproof_profile *profile, uint32_t rank,
                                                const struct mproof_times *times,
                                                const double *counts);

/* The longest time that any rank is awake outside MPI; 0 if that is not known. */
double mproof_longest_awake_seconds(const struct mproof_profile *profile);

/*
 * A rank in the whole run. Its sleep is idle, and not a load, if another rank is awake for as long
 * as it is outside MPI: then nobody waits for that sleep to end.
 */
struct mproof_participant mproof_participant_of_run(const struct mproof_profile *profile,
                                                    uint32_t rank, double longest_awake_seconds);

/* Takes off the front of `rest` the members on its first node, or on nodes of its first type. */
struct mproof_rank_group mproof_group_take_node(struct mproof_rank_group *rest);
struct mproof_rank_group mproof_group_take_type(const struct mproof_profile *profile,
                                                struct mproof_rank_group *rest);

/* Fills all of the dot but its name. The job's dot must be filled first. */
void mproof_group_summarise(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                            struct mproof_dot *dot, struct mproof_balance *balance);

/* Whether this many FLOPs or bytes are enough to stand for the work done in that time. */
static inline bool mproof_measures_work(double count, double seconds)
{
    return count > 1e7 * seconds;
}
