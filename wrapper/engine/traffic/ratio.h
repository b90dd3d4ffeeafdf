/*
 * A ratio is what code moves at each level of memory for each byte that it loads or stores, with
 * its uncertainty. All arithmetic is in integers: floating point would raise the application's
 * flags.
 */
#pragma once

#include "wrapper/engine/system.h"
#include "wrapper/engine/traffic/cache_model.h"

enum {
    RATIO_SHIFT = 20,
    WHOLE = 1 << RATIO_SHIFT, /* the ratio 1 */
    UNSEEN = ESTIMATED_KINDS, /* all of the bytes, at a ratio that was measured on other code */
    NOISE, /* the sampling error: it adds to a trace's uncertainty, but cancels out among many */
    CHARGED_KINDS,
};

struct traffic_ratio {
    int64_t of[CHARGED_KINDS];
    int64_t evidence;     /* the bytes on which the ratios rest */
    uint32_t cache_lines; /* the size of the model that measured it; 0 if no warm one has */
    uint16_t contexts;    /* of a trace's pooled ratio: in how many a window has measured it */
    bool is_glimpse;      /* it rests on one trial, of less than the cache's size */

    /* What the model has seen of it in this lap of a window. */
    int64_t trial_bytes, trial[ESTIMATED_KINDS];
    struct traffic_ratio *next_tried;
};

static inline int64_t mproof_at_ratio(int64_t amount, int64_t ratio)
{
    return (int64_t)((__int128)amount * ratio >> RATIO_SHIFT);
}

static inline int64_t mproof_ratio_of(int64_t part, int64_t whole)
{
    return (int64_t)((__int128)part * WHOLE / MPROOF_MAX(whole, 1));
}

static inline int64_t mproof_dram_of(const int64_t *kinds)
{
    return kinds[TRAFFIC_DRAM_READ] + kinds[TRAFFIC_DRAM_WRITE];
}

/* Two standard deviations of so much traffic, as told by a sample of the lines. */
static inline int64_t mproof_sampling_error(int64_t bytes)
{
    return 2 * mproof_square_root(bytes * SAMPLE_BYTES);
}

/* Adds a use to the trial, and a new trial to the list. */
void mproof_ratio_try(struct traffic_ratio *ratio, struct traffic_ratio **tried, int64_t bytes,
                      const int64_t moved[ESTIMATED_KINDS]);

/* Learns from the listed trials of a model of this size, or 0 for one that was not yet warm. */
void mproof_ratios_learn(struct traffic_ratio **tried, uint32_t cache_lines);
