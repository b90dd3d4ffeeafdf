/*
 * How far sampled times can be trusted. A time that holds n samples has a variance of up to n
 * samples squared, and far less if the samples come in a few long runs.
 */
#pragma once

#include "merge/workspace.h"

/* Whether the longest of some ranks exceeds their mean by more than chance would explain. */
bool mproof_sampled_excess_is_real(const struct mproof_analysis *analysis, double mean_seconds,
                                   double longest_seconds, double ranks, double runs_of_a_rank);

/*
 * Marks a dot's time as sampled, and withholds its rates if it rests on too few samples. The time
 * and the runs, which may be unknown, are those of all threads together.
 */
void mproof_dot_judge_samples(const struct mproof_analysis *analysis, struct mproof_dot *dot,
                              double seconds, double runs);
