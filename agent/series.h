/* The node's time series. It stays bounded by doubling its interval whenever it is full. */
#pragma once

#include "agent/member.h"

enum {
    MPROOF_SERIES_SAMPLES = 256,
    MPROOF_FIRST_INTERVAL_MS = 20,
};

enum mproof_sum {
    MPROOF_SUM_FLOPS,
    MPROOF_SUM_DRAM_BYTES,
    MPROOF_SUM_TICKS,
    MPROOF_SUM_MPI_TICKS,
    MPROOF_SUM_COUNT,
};

/* The ranks' totals at one moment. */
struct mproof_series_sample {
    int64_t ticks;
    double sums[MPROOF_SUM_COUNT];
};

/* All zeros is an empty series. */
struct mproof_series {
    struct mproof_series_sample samples[MPROOF_SERIES_SAMPLES];
    size_t count;
    unsigned doublings;
    int64_t due_ns;
};

void mproof_sample_add(struct mproof_series_sample *sample, const struct mproof_reading *total);

/* Takes a sample if one is due. Returns the present interval in milliseconds. */
int64_t mproof_series_observe(struct mproof_series *series, const struct mproof_members *members,
                              int64_t now_ns);

/* Adds the rows from `first_ticks` on to a part that has its ranks. They add up to `last`. */
void mproof_series_store(const struct mproof_series *series, int64_t first_ticks,
                         struct mproof_series_sample last, double seconds_per_tick,
                         struct mproof_profile *part);
