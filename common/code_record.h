/*
 * The software engine's account of a rank's code, in sparse shared memory. The engine keeps only
 * basic blocks; the agent finds the functions and loops in them.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "common/record.h"
#include "common/reuse_record.h"
#include "common/watch_record.h"

enum {
    MPROOF_CODE_BLOCKS = 1 << 20,
    MPROOF_CODE_BYTES = 32 << 20,
    MPROOF_BLOCK_DEVIATIONS = 4,
};

/* What is added up for each block, over all threads. */
enum mproof_block_sum {
    MPROOF_BLOCK_RUNS,
    MPROOF_BLOCK_BRANCHES_TAKEN,
    MPROOF_BLOCK_STRING_BYTES,
    /* These five are in the order of the engine's kinds of traffic. */
    MPROOF_BLOCK_L2_BYTES,
    MPROOF_BLOCK_L3_BYTES,
    MPROOF_BLOCK_DRAM_READ_BYTES,
    MPROOF_BLOCK_DRAM_WRITE_BYTES,
    MPROOF_BLOCK_DRAM_ERROR_BYTES,
    MPROOF_BLOCK_NS,
    MPROOF_BLOCK_EXTRAPOLATED_RUNS,
    MPROOF_BLOCK_ERROR_RUNS, /* half the width of the 95% interval of its runs */
    MPROOF_BLOCK_UNIT_ACCESSES,
    MPROOF_BLOCK_STRIDED_ACCESSES,
    MPROOF_BLOCK_IRREGULAR_ACCESSES,
    MPROOF_BLOCK_SUMS,
};

/* Blocks run from wherever control came in to the next branch, so they can overlap. */
struct mproof_code_block {
    struct mproof_place place;
    uint32_t code; /* where its `length` bytes stand in the record's `code` */
    uint16_t length;
    uint16_t threads;
    uint16_t phase, phase_lead; /* the context in which it mostly ran, and by how many samples */
    uint32_t same_hash;
    uint32_t flops; /* of one run, by which the agent chooses what to decode */
    _Atomic int64_t sums[MPROOF_BLOCK_SUMS];
    _Atomic int64_t deviations[MPROOF_BLOCK_DEVIATIONS]; /* of its runs, for the engine alone */
};

/* Row 0 of `blocks` is not used. Only what lies below the counts may be touched. */
struct mproof_code_record {
    _Atomic uint32_t block_count, code_bytes;
    _Atomic bool has_reuses, has_watches;
    struct mproof_code_block blocks[MPROOF_CODE_BLOCKS];
    uint8_t code[MPROOF_CODE_BYTES];
    struct mproof_reuse_record reuses;
    struct mproof_watch_record watches;
};
