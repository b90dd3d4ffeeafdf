/* What the parts of a comparison share. Private to merge/. */
#ifndef MPROOF_COMPARE_STEPS_H
#define MPROOF_COMPARE_STEPS_H

#include "merge/comparison/changes.h"
#include "merge/workspace.h"

/* Fills the change's ratios and, if it is clearly faster or slower than `first`, why. */
void mproof_explain_change(struct mproof_workspace *workspace, const struct mproof_change *first,
                           struct mproof_change *change);

/*
 * What `measured` would have been on the node type of a roofs file. In the result, only the job's
 * and the phases' dots and efficiencies hold. The caller frees it, before `workspace`.
 */
mproof_status mproof_project(struct mproof_workspace *workspace,
                             const struct mproof_analysis *measured, const char *roofs_path,
                             struct mproof_analysis **out);

#endif
