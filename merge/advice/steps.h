/* The steps that judge the statistics. Each adds warnings or advice to the results. */
#pragma once

#include "common/text.h"
#include "merge/workspace.h"

/* This one looks at the whole profile, before any nodes are chosen. */
void mproof_warn_of_endings(struct mproof_analysis *analysis);
void mproof_warn_of_counts(struct mproof_analysis *analysis);
void mproof_warn_of_roofs(struct mproof_analysis *analysis);

void mproof_advise_on_kernels(struct mproof_analysis *analysis);
void mproof_advise_on_devices(struct mproof_analysis *analysis);
void mproof_advise_on_ranks(struct mproof_analysis *analysis);

/* Called by the one above, and only where the ranks' times in MPI can be trusted. */
void mproof_advise_on_calls(struct mproof_analysis *analysis);

/* Whether this much elapsed time is worth a finding: enough of the job's, and more than noise. */
bool mproof_advice_matters(const struct mproof_analysis *analysis, double seconds);

/* Keeps the finding if it matters and is among the largest. Its time_share is filled in. */
void mproof_advice_offer(struct mproof_analysis *analysis, struct mproof_advice advice);
