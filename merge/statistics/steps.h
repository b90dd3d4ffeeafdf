/* The steps that work out statistics, in the order in which they run. Each fills its part of the
 * results. */
#pragma once

#include "merge/workspace.h"

void mproof_analyse_job(struct mproof_analysis *analysis); /* job.c: also its types and nodes */
void mproof_analyse_ranks(struct mproof_analysis *analysis);
void mproof_analyse_phases(struct mproof_analysis *analysis);
void mproof_analyse_time_split(struct mproof_analysis *analysis); /* and what the ranks used */
void mproof_analyse_code(struct mproof_analysis *analysis);
void mproof_analyse_calls(struct mproof_analysis *analysis);
void mproof_tell_names_apart(struct mproof_analysis *analysis); /* names.c */
void mproof_analyse_devices(struct mproof_analysis *analysis);
void mproof_analyse_series(struct mproof_analysis *analysis);
void mproof_find_slow_nodes(struct mproof_analysis *analysis);
