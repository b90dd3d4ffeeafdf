/* From a profile to its results: statistics, warnings and advice. */
#ifndef MPROOF_ANALYSIS_H
#define MPROOF_ANALYSIS_H

#include "merge/statistics/selection.h"

/* The profile must outlive the result. Fails on a bad roofs file or a name that matches nothing. */
mproof_status mproof_analyse(const struct mproof_profile *profile,
                             const struct mproof_selection *selection,
                             struct mproof_analysis **out);

/* Frees working memory only: the results last until the program ends. */
void mproof_analysis_free(struct mproof_analysis *analysis);

#endif
