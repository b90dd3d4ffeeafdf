/* How evenly a group of ranks is loaded. */
#ifndef MPROOF_STATISTICS_BALANCE_H
#define MPROOF_STATISTICS_BALANCE_H

#include "merge/statistics/group.h"

/* `own_seconds` is the elapsed time without mproof's. */
void mproof_group_balance(const struct mproof_analysis *analysis, struct mproof_rank_group group,
                          double own_seconds, struct mproof_balance *balance);

#endif
