/*
 * Three levels of fully associative LRU cache with write-allocate and write-back, on a sample of
 * the lines: one in SAMPLE_RATIO, chosen by a hash of the address, in caches as much smaller.
 */
#ifndef MPROOF_CACHE_MODEL_H
#define MPROOF_CACHE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wrapper/node/link.h"

enum {
    LINE_SHIFT = 6,
    LINE_BYTES = 1 << LINE_SHIFT,
    SAMPLE_RATIO = 128,
    SAMPLE_BYTES = SAMPLE_RATIO * LINE_BYTES, /* the traffic that one sampled line stands for */
    CACHE_LEVELS = MPROOF_CACHE_LEVELS,
    LARGEST_CACHE_LINES = 65535, /* 512 MiB */
};

/*
 * The golden ratio spreads the sample evenly over any run of lines and any stride, so that an
 * array takes up its true share of the model, not a random one.
 */
#define LINE_HASH_FACTOR UINT32_C(0x9e3779b9)
#define SAMPLED_BELOW (UINT32_MAX / SAMPLE_RATIO + 1)

static inline bool mproof_line_is_sampled(uint64_t line)
{
    return (uint32_t)line * LINE_HASH_FACTOR < SAMPLED_BELOW;
}

/* The first sampled line from `line` on, or one that is not below `end`. */
uint64_t mproof_next_sampled_line(uint64_t line, uint64_t end);

enum traffic_kind {
    TRAFFIC_L2, /* between L1 and L2 */
    TRAFFIC_L3,
    TRAFFIC_DRAM_READ,
    TRAFFIC_DRAM_WRITE,
    TRAFFIC_KINDS,
};

enum touch {
    TOUCH_LOAD,
    TOUCH_STORE,
    TOUCH_OVERWRITE, /* of the whole line, which therefore need not be read */
};

struct cached_line {
    uint64_t line;
    uint16_t newer, older, same_hash;
    uint8_t level; /* the innermost that holds it */
    uint8_t dirty; /* a bit for each level that will have to write it back */
};

/* All levels share one list by recency, in which each level is a prefix. 0 stands for no line. */
struct cache_model {
    uint32_t capacity[CACHE_LEVELS], held[CACHE_LEVELS];
    uint16_t oldest[CACHE_LEVELS];
    uint16_t buckets[1 << 14];
    struct cached_line lines[LARGEST_CACHE_LINES + 1]; /* lines[0] heads the list */
};

/* Empties the model, which starts out zeroed, and gives its levels these sizes. */
void mproof_cache_model_reset(struct cache_model *model, const uint64_t bytes[CACHE_LEVELS]);

/*
 * Adds the sampled lines that the access moves to `moved`. A write-back is counted when the line
 * becomes dirty, so it goes to the code that caused it. True if no level held the line.
 */
bool mproof_cache_model_touch(struct cache_model *model, uint64_t line, enum touch touch,
                              uint32_t moved[TRAFFIC_KINDS]);

/* The size of the last level that it stands for; 0 before the first reset. */
static inline uint64_t mproof_cache_model_bytes(const struct cache_model *model)
{
    return (uint64_t)model->capacity[CACHE_LEVELS - 1] * SAMPLE_BYTES;
}

static inline bool mproof_cache_model_is_full(const struct cache_model *model)
{
    return model->held[CACHE_LEVELS - 1] == model->capacity[CACHE_LEVELS - 1];
}

#endif
