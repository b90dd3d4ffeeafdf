/*
 * Histograms of reuse distances, from which the traffic behind a cache of any size follows. The
 * distance of an access is how much other data has been used since its line last was: it hits in
 * every LRU cache that is larger. That of a store is the longest since the line's last store, since
 * every smaller cache has written the line back meanwhile.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    MPROOF_LEAST_REUSE_SHIFT = 18, /* shorter distances, below 256 KiB, are not counted */
    MPROOF_REUSE_BINS = 56,        /* four for each doubling */
    MPROOF_REUSE_BLOCKS = 384,
    MPROOF_REUSE_PHASES = 128,
};

#define MPROOF_REUSE_COUNTS(X)                                                      \
    X(LOADS, "loads") /* at this distance */                                        \
    X(STORES, "stores")                                                             \
    /* The first use of a line in a window: its distance is this or more. */        \
    X(CENSORED_LOADS, "censored_loads")                                             \
    X(CENSORED_STORES, "censored_stores")                                           \
    /* The same loads, by their distance if nothing had run between the windows. */ \
    X(ACROSS_WINDOWS, "across_windows")

#define MPROOF_REUSE_ENUMERATOR(id, name) MPROOF_REUSE_##id,
enum mproof_reuse_count {
    MPROOF_REUSE_COUNTS(MPROOF_REUSE_ENUMERATOR) MPROOF_REUSE_KINDS,
    /* Across windows the last two bins are special. The first is for lines last seen before the
     * histogram began, whose distance says nothing of its code. */
    MPROOF_SEEN_EARLIER = MPROOF_REUSE_BINS - 2,
    MPROOF_NEVER_SEEN,
};

/* Negative for a distance that is not counted. */
static inline int mproof_reuse_bin(uint64_t bytes)
{
    int power = 63 - __builtin_clzll(bytes | 4);
    int bin = 4 * (power - MPROOF_LEAST_REUSE_SHIFT) + (int)(bytes >> (power - 2) & 3);
    return bin < MPROOF_REUSE_BINS ? bin : MPROOF_REUSE_BINS - 1;
}

/* The least distance in a bin. */
static inline uint64_t mproof_reuse_bytes(int bin)
{
    return (uint64_t)(4 + bin % 4) << (MPROOF_LEAST_REUSE_SHIFT - 2 + bin / 4);
}

/* The accesses of one block or one marked phase, by all threads. */
struct mproof_reuse_histogram {
    _Atomic uint32_t key;      /* 1 + the block's or the phase's row; 0 while it is free */
    uint32_t first_window;     /* in which it began */
    uint32_t l2_kib, last_kib; /* a thread's part of L2 and of the last cache */
    _Atomic uint32_t counts[MPROOF_REUSE_BINS][MPROOF_REUSE_KINDS];
};

/* Hash tables. Each access is counted once for its block, and once more inside a marked phase. */
struct mproof_reuse_record {
    struct mproof_reuse_histogram other_blocks, blocks[MPROOF_REUSE_BLOCKS];
    struct mproof_reuse_histogram phases[MPROOF_REUSE_PHASES];
};
