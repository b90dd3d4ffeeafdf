/* The work that a stretch of code does each time it runs. */
#pragma once

#include <stdint.h>

#include "common/metrics.h"

/* FLOPs are kept by class: one for each precision and width, and then these two. */
enum {
    CLASS_HALF = MPROOF_PRECISIONS * MPROOF_WIDTHS,
    CLASS_X87,
    FLOP_CLASSES,
};

static inline int mproof_flop_class(enum mproof_precision precision, int width)
{
    return (int)precision * MPROOF_WIDTHS + width;
}

enum {
    BLOCK_INSTRUCTIONS = 128 /* at most; longer runs of code are cut */
};

enum trait {
    TRAIT_NONE,
    TRAIT_GATHER,
    TRAIT_DIVIDE,
    TRAIT_SQUARE_ROOT,
    TRAIT_CONVERSION,
    TRAIT_COUNT,
};

struct work {
    uint32_t bytes;
    uint16_t instructions;
    uint16_t streamed_bytes; /* non-temporal stores, which go straight to memory */
    uint16_t classes;        /* a bit for each entry of `flops` that is not 0 */
    uint16_t fused_flops;
    uint16_t flops[FLOP_CLASSES];
};

static inline void mproof_work_add(struct work *sum, const struct work *more)
{
    sum->bytes += more->bytes;
    sum->instructions += more->instructions;
    sum->streamed_bytes += more->streamed_bytes;
    sum->classes |= more->classes;
    sum->fused_flops += more->fused_flops;
    for (unsigned rest = more->classes; rest; rest &= rest - 1)
        sum->flops[__builtin_ctz(rest)] += more->flops[__builtin_ctz(rest)];
}

static inline uint32_t mproof_work_flops(const struct work *work)
{
    uint32_t flops = 0;
    for (unsigned rest = work->classes; rest; rest &= rest - 1)
        flops += work->flops[__builtin_ctz(rest)];
    return flops;
}

/* The metrics that follow from the instructions alone. */
#define WORK_METRICS                                             \
    (MPROOF_METRIC_BIT(MPROOF_FLOPS) | MPROOF_FLOP_MIX_METRICS | \
     MPROOF_METRIC_BIT(MPROOF_L1_BYTES) | MPROOF_METRIC_BIT(MPROOF_INSTRUCTIONS))

/* Adds `times` runs of the work to counts indexed by metric. */
static inline void mproof_work_count(const struct work *work, int64_t times, int64_t *counts)
{
    counts[MPROOF_INSTRUCTIONS] += times * work->instructions;
    counts[MPROOF_L1_BYTES] += times * work->bytes;
    counts[MPROOF_DRAM_WRITE_BYTES] += times * work->streamed_bytes;
    for (unsigned rest = work->classes; rest; rest &= rest - 1) {
        int class = __builtin_ctz(rest);
        int64_t flops = times * work->flops[class];
        counts[MPROOF_FLOPS] += flops;
        if (class < CLASS_HALF) {
            counts[mproof_flops_of_precision(class / MPROOF_WIDTHS)] += flops;
            counts[mproof_flops_of_width(class / MPROOF_WIDTHS, class % MPROOF_WIDTHS)] += flops;
        } else {
            counts[class == CLASS_HALF ? MPROOF_FLOPS_HALF : MPROOF_FLOPS_X87] += flops;
        }
    }
    counts[MPROOF_FLOPS_FMA] += times * work->fused_flops;
}
