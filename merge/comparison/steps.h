/* The steps of a comparison. Private to this folder. */
#pragma once

#include "merge/comparison/changes.h"

/* A change with no ratios yet. `balance` is NULL for code, whose time is all computing. */
struct mproof_change mproof_change_of(const struct mproof_comparison *comparison, size_t run,
                                      const struct mproof_dot *dot,
                                      const struct mproof_balance *balance);

/* Fills the change's speed-up and ratios and, if it is clearly faster or slower than `first`, why.
 */
void mproof_explain_change(const struct mproof_change *first, struct mproof_change *change);

/* The automatic phase for what lies in no other. It holds other routines in each run. */
static inline bool mproof_is_remainder(const char *phase)
{
    return phase && !strcmp(phase, "(other)");
}

/* As in "0.5x" or "2.25x". */
const char *mproof_times(double ratio);

/* In FLOPs, or else in bytes loaded and stored, which `unit` then names. Unknown without either. */
double mproof_work_ratio(const struct mproof_dot *first, const struct mproof_dot *dot,
                         const char **unit);

/* "strong" or "weak"; NULL for equal ranks, and for another problem or program. */
const char *mproof_kind_of_scaling(const struct mproof_analysis *first,
                                   const struct mproof_analysis *other);

void mproof_compare_code(struct mproof_comparison *comparison);
void mproof_find_scaling(struct mproof_comparison *comparison);

/* The relation and verdict of each run after the first. It comes after all other steps. */
void mproof_give_verdicts(struct mproof_comparison *comparison);
