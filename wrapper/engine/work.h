/* The work that a stretch of code does each time it runs. */
#ifndef MPROOF_WORK_H
#define MPROOF_WORK_H

#include <stdint.h>

#include "common/metrics.h"

/* The classes are the metrics from MPROOF_FLOPS_DP_SCALAR to MPROOF_FLOPS_X87, in that order. */
enum {
    FLOP_CLASSES = MPROOF_FLOPS_X87 - MPROOF_FLOPS_DP_SCALAR + 1,
    WIDTHS = MPROOF_FLOPS_SP_SCALAR - MPROOF_FLOPS_DP_SCALAR,
};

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
        counts[MPROOF_FLOPS_DP_SCALAR + class] += flops;
        if (class < 2 * WIDTHS)
            counts[class < WIDTHS ? MPROOF_FLOPS_DP : MPROOF_FLOPS_SP] += flops;
    }
    counts[MPROOF_FLOPS_FMA] += times * work->fused_flops;
}

#endif
