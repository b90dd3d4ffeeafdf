/* Reuse distances of the lines that the cache model sees: see common/reuse_record.h. */
#pragma once

#include "common/reuse_record.h"
#include "wrapper/engine/traffic/cache_model.h"
#include "wrapper/engine/traffic/reuse_stack.h"

enum {
    DEEPEST_CACHES = 10 /* so that eight times the cache is well in range */
};

/* A thread's. It starts as all zeros. */
struct reuse {
    uint32_t window;      /* a number that grows with each window of any thread */
    uint32_t fresh_lines; /* used in this window */
    uint32_t own_windows, fresh_at_last_lap;
    uint32_t random;
    bool has_new_phase; /* this window is the first to see some marked phase */
    uint8_t model_epoch;
    uint8_t thinning; /* it follows one in 2^thinning of the model's lines */
    struct reuse_stack stack;
};

/*
 * Asked at the end of each lap. A window that only fills the model tells nothing of much larger
 * caches. So the 2nd, 4th, 8th ... and a marked phase's first go on while they still meet new data,
 * up to ten caches' worth.
 */
static inline bool mproof_reuse_wants_another_lap(struct reuse *reuse,
                                                  const struct cache_model *model)
{
    uint32_t gained = reuse->fresh_lines - reuse->fresh_at_last_lap, number = reuse->own_windows;
    reuse->fresh_at_last_lap = reuse->fresh_lines;
    bool is_deep = reuse->has_new_phase || (number > 1 && !(number & (number - 1)));
    return is_deep && gained > reuse->fresh_lines / 8 &&
           reuse->fresh_lines << reuse->thinning < DEEPEST_CACHES * model->capacity[ZONE_L3];
}

/* Without this call nothing is recorded. The memory must be backed. */
void mproof_reuse_start(struct mproof_reuse_record *record);

/* An access to a sampled line, by the block with this row in the code record. */
void mproof_reuse_observe(struct reuse *reuse, const struct cache_model *model, uint32_t block,
                          uint64_t line, enum touch touch);

void mproof_reuse_observe_range(struct reuse *reuse, const struct cache_model *model,
                                uint32_t block, uintptr_t start, size_t bytes, enum touch touch);
