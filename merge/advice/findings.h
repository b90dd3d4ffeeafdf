/* Keeps the few findings that are worth the most time. Every rule of advice reports here. */
#ifndef MPROOF_FINDINGS_H
#define MPROOF_FINDINGS_H

#include "common/text.h"
#include "merge/workspace.h"

/* Whether this much elapsed time is worth a finding: enough of the job's, and more than noise. */
bool mproof_advice_matters(const struct mproof_analysis *analysis, double seconds);

/* Keeps the finding if it matters and is among the largest. Its time_share is filled in. */
void mproof_advice_offer(struct mproof_analysis *analysis, struct mproof_advice advice);

#define MPROOF_WORDS(analysis, ...) mproof_workspace_format((analysis)->workspace, __VA_ARGS__)

#endif
