/* From reuse distances that windows have cut short to the share of accesses that miss each size. */
#pragma once

#include "merge/results.h"

/* The rows of the profile for a function or a phase, added up. Start from all zeros. */
struct mproof_reuses {
    double accesses;
    double l2_bytes, last_cache_bytes; /* a thread's part; means, weighted by the accesses */
    double counts[MPROOF_REUSE_BINS][MPROOF_REUSE_KINDS];
};

void mproof_reuses_add(struct mproof_reuses *sum, const struct mproof_reuse_row *row);

/* How many of the loads or of the stores go beyond a cache as large as each bin's least distance.
 */
struct mproof_reuse_shape {
    double beyond[MPROOF_REUSE_BINS + 1];
    /* The same if what windows could not follow were reused at once, or never. */
    double least[MPROOF_REUSE_BINS + 1], most[MPROOF_REUSE_BINS + 1];
    double variance[MPROOF_REUSE_BINS + 1]; /* relative, from the sampling of lines */
};

/* From the sum over all code: a thread's data, beyond which no distance goes. May be infinite. */
double mproof_reuse_footprint(const struct mproof_reuses *all);

struct mproof_reuse_shape mproof_reuse_shape(const struct mproof_reuses *reuses, bool of_stores,
                                             double footprint);

/* One of a shape's arrays, for a cache of any size. */
double mproof_reuse_at(const double *by_bin, double cache_bytes);
