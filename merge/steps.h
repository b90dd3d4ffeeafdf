/* The steps of an analysis, in the order in which they run. Each fills its part of the results. */
#ifndef MPROOF_STEPS_H
#define MPROOF_STEPS_H

#include "merge/workspace.h"

/* selection.c: makes analysis->profile a view of the chosen nodes. */
mproof_status mproof_select_nodes(struct mproof_analysis *analysis,
                                  const struct mproof_selection *selection);

void mproof_analyse_job(struct mproof_analysis *analysis); /* job.c: also its types and nodes */
void mproof_analyse_ranks(struct mproof_analysis *analysis);
void mproof_analyse_phases(struct mproof_analysis *analysis);
void mproof_analyse_code(struct mproof_analysis *analysis);
void mproof_analyse_calls(struct mproof_analysis *analysis);
void mproof_analyse_series(struct mproof_analysis *analysis);
void mproof_find_slow_nodes(struct mproof_analysis *analysis);

/* warnings.c. The first looks at the whole profile, before any nodes are chosen. */
void mproof_warn_of_endings(struct mproof_analysis *analysis);
void mproof_warn_of_counts(struct mproof_analysis *analysis);

void mproof_warn_of_roofs(struct mproof_analysis *analysis);

void mproof_advise(struct mproof_analysis *analysis);

/* selection.c: drops the phases, functions and loops that were not chosen. */
mproof_status mproof_select_rows(struct mproof_analysis *analysis,
                                 const struct mproof_selection *selection);

/* code.c: as in "spmv at cg.c:41". */
const char *mproof_describe_location(const struct mproof_analysis *analysis,
                                     const struct mproof_location *location);

#endif
