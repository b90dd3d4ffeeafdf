/* From a profile to its results: statistics, warnings and advice. */
#pragma once

#include "merge/statistics/selection.h"

/* The profile must outlive the result. Returns NULL, or a message if a name matches nothing. */
const char *mproof_analyse(const struct mproof_profile *profile,
                           const struct mproof_selection *selection, struct mproof_analysis **out);

/* The whole job, without the results on which neither its totals nor its advice depend. */
const struct mproof_analysis *mproof_analyse_briefly(const struct mproof_profile *profile);
