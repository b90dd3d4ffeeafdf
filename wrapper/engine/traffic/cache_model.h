/*
 * Three levels of fully associative LRU cache with write-allocate and write-back, on a sample of
 * the lines: one in SAMPLE_RATIO, chosen by a hash of the address, in caches as much smaller.
 */
#pragma once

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
    UNCERTAINTY =
        TRAFFIC_KINDS, /* of the DRAM traffic; it is counted and charged for like traffic */
    ESTIMATED_KINDS,
};

enum touch {
    TOUCH_LOAD,
    TOUCH_STORE,
    TOUCH_OVERWRITE, /* of the whole line, which therefore need not be read */
};

/*
 * All levels share one list by recency, in which each is a prefix. The last level has a margin on
 * either side: whether a line in there hits depends on the luck of the sample.
 */
enum zone {
    ZONE_L1,
    ZONE_L2,
    ZONE_SURELY_L3,
    ZONE_L3,
    ZONE_NEARLY_L3,
    ZONES,
};

struct cached_line {
    uint64_t line;
    uint16_t newer, older, same_hash; /* 0 stands for no line */
    uint8_t epoch;                    /* of its last use */
    uint8_t zone : 3;                 /* the innermost that holds it */
    uint8_t dirty : 4;                /* a bit for each zone that will have to write it back */
    uint8_t came_from_memory : 1;     /* when it last missed L2 */
};

/* All zeros is an empty model without a size. */
struct cache_model {
    uint32_t capacity[ZONES], held[ZONES];
    uint32_t fresh; /* the lines that have been used in this epoch */
    uint32_t doubtful_misses;
    uint16_t oldest[ZONES];
    uint16_t slots_taken, free_slot;
    uint8_t epoch;
    uint16_t buckets[1 << 14];
    struct cached_line lines[LARGEST_CACHE_LINES + 1]; /* lines[0] heads the list */
};

/* It keeps the lines that still fit. */
void mproof_cache_model_resize(struct cache_model *model, const uint64_t bytes[CACHE_LEVELS]);

void mproof_cache_model_empty(struct cache_model *model);

/*
 * Adds the sampled lines that the access moves to `moved`. A write-back is counted when the line
 * becomes dirty, so it goes to the code that caused it.
 */
void mproof_cache_model_touch(struct cache_model *model, uint64_t line, enum touch touch,
                              uint32_t moved[ESTIMATED_KINDS]);

/* The line's slot, or 0. Other threads may ask too, and then get a wrong answer now and then. */
uint16_t mproof_cache_model_find(const struct cache_model *model, uint64_t line);

/* The size of the last level that it stands for. */
static inline uint64_t mproof_cache_model_bytes(const struct cache_model *model)
{
    return (uint64_t)model->capacity[ZONE_L3] * SAMPLE_BYTES;
}

/* If not, all the data that it has seen fits, and may well be loaded only once. */
static inline bool mproof_cache_model_has_filled(const struct cache_model *model)
{
    return model->slots_taken >= model->capacity[ZONES - 1];
}

/*
 * The model has missed some accesses. What it holds is still the best guess, but the first use of
 * each line is uncertain until fresh lines have filled it.
 */
static inline void mproof_cache_model_begin_epoch(struct cache_model *model)
{
    model->epoch++;
    model->fresh = 0;
}

/* How many more fresh lines make it as good as one that has seen every access. */
static inline uint32_t mproof_cache_model_stale_lines(const struct cache_model *model)
{
    return model->capacity[ZONES - 1] - model->fresh;
}
