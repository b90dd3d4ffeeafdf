/* The errors of extrapolation, and how often they call for a site to be counted. */
#pragma once

#include "wrapper/engine/bursts/extrapolation.h"

enum {
    MEAN_ONE = 256, /* in a kind's `means` */
};

static inline __int128 mproof_square(int64_t value)
{
    return (__int128)value * value;
}

static inline int64_t mproof_kind_mean(const struct kind *kind, int metric)
{
    return kind->means[metric] / MEAN_ONE;
}

static inline bool mproof_kind_knows_variance(const struct kind *kind)
{
    return kind->samples > 1;
}

/* Of taking so many intervals to be like the last sample. */
__int128 mproof_kind_gap_variance(const struct kind *kind, int64_t gap);

/* In FLOPs: a variance, and an amount by which they may be too low, or if negative too high. */
void mproof_site_add_error(struct site *site, __int128 variance, int64_t bias);

/* States the error that open gaps can reach before the next look, and sets the level to match. */
void mproof_site_assess(struct extrapolation *all, struct site *site);

/* How many intervals may run natively after a sample, unless a burst comes first. */
int64_t mproof_site_next_gap(const struct extrapolation *all, const struct site *site);

/* The FLOPs that may lie in so much time, at the faster of the site's and the thread's rates. */
int64_t mproof_site_flops_in(const struct extrapolation *all, const struct site *site,
                             int64_t ticks);

/* An interval did not go as foreseen. `flops` is what may be missing, or if negative too much. */
void mproof_kind_doubt(const struct extrapolation *all, struct kind *kind, int64_t flops);
