/* Runs, or the node types of one run, side by side. */
#ifndef MPROOF_COMPARE_H
#define MPROOF_COMPARE_H

#include "merge/comparison/changes.h"

struct mproof_compare_options {
    bool one_job;                   /* the runs are node types that waited for each other */
    const char *const *projections; /* roofs files, ending with NULL; each adds a projected run */
    double threshold;               /* the slow-down that is a regression: 0.05, or NaN for none */
};

/* The analyses must outlive the result. Labels may hold any bytes. */
mproof_status mproof_compare(const struct mproof_run *runs, size_t run_count,
                             const struct mproof_compare_options *options,
                             struct mproof_comparison **out);
void mproof_comparison_free(struct mproof_comparison *comparison);

#endif
