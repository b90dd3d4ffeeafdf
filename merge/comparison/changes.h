/* The results of a comparison, and the steps that fill them. See also merge/results.h. */
#pragma once

#include <string.h>

#include "merge/results.h"

/* What only a projection has. All unknown for a measured run. */
struct mproof_outlook {
    double seconds_low, seconds_high, dram_bytes_low, dram_bytes_high;
    /* Of the measured computing time: what follows a bandwidth, the peak, and neither. */
    double bandwidth_share, peak_share, other_share;
    int resource; /* whose time changes most: see time_model.h */
};

struct mproof_run {
    const char *label;
    const struct mproof_analysis *analysis;
    bool projected;                        /* worked out from a roofs file, not measured */
    const struct mproof_outlook *outlooks; /* of a projection: the job's, then each phase's */
    MPROOF_LIST(const char *) notes;       /* what a projection had to guess */

    /* Against the first run. A comparison fills these in. */
    const char
        *relation; /* "same problem", "scaled problem", "different problem" or "... program" */
    const char *scaling; /* "strong" or "weak", where the ranks differ and the problem allows */
    const char *verdict; /* whole sentences: which is faster, by how much and why */
};

/* The whole job, a phase, a function or a library in one run, against the same in the first run. */
struct mproof_change {
    const char *run;
    const char *phase; /* NULL for all but a phase */
    size_t run_row;
    struct mproof_dot dot;
    struct mproof_balance balance;
    struct mproof_time_split time_split; /* all zeros for code */
    double cores;
    double speedup;            /* the first run's time over this one's */
    double added_seconds;      /* to the first run's time */
    double scaling_efficiency; /* from the fewer ranks to the more */
    const char *scaling;       /* "strong" or "weak" */
    /* This run's figure over the first run's. */
    double work_ratio, traffic_ratio, bandwidth_ratio, peak_ratio, balance_ratio;
    double communication_ratio;
    const char *cause;       /* of a clear difference: "bandwidth", "peak", "balance", ... */
    const char *explanation; /* the same with its evidence, and the other factors */
    struct mproof_outlook outlook;
    const char *relation, *verdict; /* the run's, for the whole job */
    bool projected;                 /* worked out from a roofs file, not measured */
    bool regression;
};
typedef MPROOF_LIST(struct mproof_change) mproof_change_list;

static inline bool mproof_is_same_phase(const struct mproof_change *a,
                                        const struct mproof_change *b)
{
    return a->phase && b->phase ? !strcmp(a->phase, b->phase) : a->phase == b->phase;
}

/* The job or a phase at one number of ranks, against the same at the fewest. */
struct mproof_scaling_point {
    const char *phase; /* NULL for the whole job */
    const char *run;
    double ranks, seconds, time_share;
    double speedup; /* in work per second, so that ideally it grows as the ranks do */
    double efficiency;
    double computation_scaling; /* of the computing time summed over ranks */
    struct mproof_balance balance;
    bool stops_first; /* here, of all phases */
};

/* Three or more numbers of ranks on one problem, or on one that grows with them. */
struct mproof_scaling {
    const char *kind; /* "strong" or "weak"; NULL if the runs are no such series */
    size_t runs;      /* the job and each phase get this many points, by ranks */
    MPROOF_LIST(struct mproof_scaling_point) points;
    const char *first_to_stop; /* the phase; NULL if all scale */
    const char *verdict;       /* whole sentences */
};

#define MPROOF_WHY_NO_SCALING                                                                  \
    "A series needs three or more numbers of ranks, on one problem or on one that grows with " \
    "them."

/* For the job and each phase: is it the job, the first to stop, or among the `most` longest? */
const bool *mproof_scaling_choose(const struct mproof_scaling *scaling, size_t most);

struct mproof_comparison {
    MPROOF_LIST(struct mproof_run) runs;
    mproof_change_list changes; /* the job, then each phase; within those, by run */
    mproof_change_list functions,
        libraries; /* those that changed most first; within those, by run */
    struct mproof_scaling scaling;
    MPROOF_LIST(const char *) notes;
    bool regression;
    bool one_job;     /* the runs are node types that waited for each other */
    double threshold; /* the slow-down that is a regression: 0.05, or NaN for none */
};

/* Whether a ratio is far enough from 1, by 5%, to need a cause. */
static inline bool mproof_is_clear(double ratio)
{
    return fabs(log(ratio)) >= 0.05;
}
