/* The results of a comparison, and the steps that fill them. See also merge/results.h. */
#pragma once

#include "merge/results.h"

struct mproof_run {
    const char *label;
    const struct mproof_analysis *analysis;
    bool projected; /* worked out from a roofs file, not measured */
};

/* The whole job or one phase in one run, against the same in the first run. */
struct mproof_change {
    const char *run;
    const char *phase; /* NULL for the whole job */
    size_t run_row;
    struct mproof_dot dot;
    double ranks, load_balance, communication_efficiency;
    double useful_seconds;     /* of the mean rank */
    double speedup;            /* the first run's time over this one's */
    double scaling_efficiency; /* known where the numbers of ranks differ */
    const char *scaling;       /* "strong" or "weak" */
    /* This run's figure over the first run's. */
    double work_ratio, traffic_ratio, bandwidth_ratio, peak_ratio, balance_ratio;
    double communication_ratio;
    const char *cause;       /* of a clear difference: "bandwidth", "peak", "balance", ... */
    const char *explanation; /* the same with its evidence */
    bool projected;          /* worked out from a roofs file, not measured */
    bool regression;
};

struct mproof_comparison {
    MPROOF_LIST(struct mproof_run) runs;
    MPROOF_LIST(struct mproof_change) changes; /* the job, then each phase; within those, by run */
    MPROOF_LIST(const char *) notes;
    bool regression;
    bool one_job;     /* the runs are node types that waited for each other */
    double threshold; /* the slow-down that is a regression: 0.05, or NaN for none */
};

/* Fills the change's ratios and, if it is clearly faster or slower than `first`, why. */
void mproof_explain_change(const struct mproof_change *first, struct mproof_change *change);
