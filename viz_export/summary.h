/* The summary of a job in words, and the figures of a dot, for the terminal and the page alike. */
#ifndef MPROOF_VIZ_SUMMARY_H
#define MPROOF_VIZ_SUMMARY_H

#include "common/text.h"
#include "merge/results.h"

enum mproof_statement {
    MPROOF_SAYS_RUN,          /* how long, on how many ranks, nodes and cores */
    MPROOF_SAYS_SPEED,        /* the rate and its bound, on one line */
    MPROOF_SAYS_WORK,         /* the FLOPs and their time */
    MPROOF_SAYS_ROOF,         /* how close the nearest roof is */
    MPROOF_SAYS_LIMITER,      /* why that roof says little; it continues SPEED or ROOF */
    MPROOF_SAYS_MEMORY,       /* DRAM traffic and intensity */
    MPROOF_SAYS_EFFICIENCY,   /* and its two factors */
    MPROOF_SAYS_IMBALANCE,    /* the busiest rank against the mean */
    MPROOF_SAYS_NODE_BALANCE, /* between nodes and within them */
    MPROOF_SAYS_PHASE_BALANCE,
    MPROOF_SAYS_THREAD_BALANCE,
    MPROOF_SAYS_SOURCES,      /* of FLOPs and bytes, by the names that the JSON gives them */
    MPROOF_SAYS_FLOPS_METHOD, /* the same for FLOPs, spelt out */
    MPROOF_SAYS_DRAM_METHOD,
    MPROOF_SAYS_SLOWDOWN, /* that the engine makes rates too low */
    MPROOF_SAYS_OVERHEAD, /* the part of mproof's time that is known and left out */
};

/* One ASCII clause with no full stop, or NULL if there is nothing to say. The caller frees it. */
char *mproof_summary_says(const struct mproof_analysis *analysis, enum mproof_statement statement);

/* Whether an error, as a share of its figure, would show in three digits. An unknown one may. */
static inline bool mproof_error_matters(double share)
{
    return !(share < 0.005);
}

/* Whether the FLOPs are extrapolated, with an error that matters. */
bool mproof_flops_are_rough(const struct mproof_dot *dot);

/* Whether the FLOP rate is an estimate: for that reason, or because counting slowed the work. */
static inline bool mproof_rate_is_rough(const struct mproof_dot *dot)
{
    return mproof_flops_are_rough(dot) || (dot->rate_estimated && dot->flops != 0);
}

/* The error of the DRAM intensity as a share of it; unknown if that of the bytes is. */
double mproof_intensity_uncertainty(const struct mproof_dot *dot);

/* A figure with ~ before it if it is an estimate. */
struct mproof_figure mproof_marked(struct mproof_figure figure, bool estimated);

/* These are marked in that way. */
struct mproof_figure mproof_marked_time(const struct mproof_dot *dot);
struct mproof_figure mproof_marked_gflops(const struct mproof_dot *dot);
struct mproof_figure mproof_marked_intensity(const struct mproof_dot *dot);

/* "memory", "compute", "L2 cache", or "-". */
struct mproof_figure mproof_bound_word(const struct mproof_dot *dot);

#endif
