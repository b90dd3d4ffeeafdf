/* The rules that turn figures into advice. Private to merge/. */
#ifndef MPROOF_ADVICE_H
#define MPROOF_ADVICE_H

#include "common/text.h"
#include "merge/workspace.h"

/* Whether this much elapsed time is worth a finding: enough of the job's, and more than noise. */
bool mproof_advice_matters(const struct mproof_analysis *analysis, double seconds);

/* Keeps the finding if it matters and is among the largest. Its time_share is filled in. */
void mproof_advice_offer(struct mproof_analysis *analysis, struct mproof_advice advice);

void mproof_advise_on_kernels(struct mproof_analysis *analysis);
void mproof_advise_on_ranks(struct mproof_analysis *analysis);
void mproof_advise_on_calls(struct mproof_analysis *analysis); /* for the one above */

#define MPROOF_WORDS(analysis, ...) mproof_workspace_format((analysis)->workspace, __VA_ARGS__)

#endif
