/* Miss-ratio curves: the DRAM traffic that a run would have with a last cache of another size. */
#pragma once

#include "merge/results.h"

struct mproof_estimate {
    double value, low, high;
};

enum {
    MPROOF_CURVE_STEPS = 4,                            /* for each doubling of the size */
    MPROOF_CURVE_OWN = 6 * MPROOF_CURVE_STEPS,         /* the point of the run's own cache */
    MPROOF_CURVE_POINTS = 10 * MPROOF_CURVE_STEPS + 1, /* from 1/64 to 16 times that */
};

struct mproof_miss_curve {
    double cache_bytes, l2_bytes; /* a thread's part of the run's last cache, and of its L2 */
    struct mproof_estimate dram_bytes[MPROOF_CURVE_POINTS];
};

static inline double mproof_curve_relative_size(int point)
{
    return exp2((double)(point - MPROOF_CURVE_OWN) / MPROOF_CURVE_STEPS);
}

/* Gives the job and all phases their curves, or none of them. It needs the functions. */
void mproof_analyse_miss_curves(struct mproof_analysis *analysis);

/* For a thread's part of the cache. Off the curve's ends, the range says what can still be said. */
struct mproof_estimate mproof_miss_curve_at(const struct mproof_miss_curve *curve,
                                            double cache_bytes);

/* A clause, for a job without a curve. */
const char *mproof_why_no_miss_curve(const struct mproof_analysis *analysis);

/* The curves as a table: the job's points, then each phase's. */
struct mproof_miss_point {
    const char *phase; /* NULL for the whole job */
    double relative_size, cache_bytes;
    struct mproof_estimate dram_bytes;
    double miss_ratio; /* DRAM bytes for each byte that is loaded or stored */
};

size_t mproof_miss_point_count(const struct mproof_analysis *analysis);

/* A struct mproof_miss_point, valid until the next call. */
const void *mproof_miss_point(const struct mproof_analysis *analysis, size_t index);
