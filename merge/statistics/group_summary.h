/* The dot and the balance of a group of ranks. */
#ifndef MPROOF_STATISTICS_GROUP_SUMMARY_H
#define MPROOF_STATISTICS_GROUP_SUMMARY_H

#include "merge/statistics/group.h"

/* Fills all of the dot but its name. The job's dot must be filled first. */
void mproof_group_summarise(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                            struct mproof_dot *dot, struct mproof_balance *balance);

#endif
