/* Counts reuse distances for each block and marked phase. */
#include "wrapper/engine/traffic/reuse.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/system.h"

enum {
    MOST_CACHES = 24,    /* that the stack holds */
    PROBES = 8,          /* in a hash table */
    ADMISSION_ODDS = 32, /* against a block getting a row at one access, so rare ones take none */
    NOT_COUNTED = -1,
};

static struct mproof_reuse_record *record;
static _Atomic uint32_t windows;

void mproof_reuse_start(struct mproof_reuse_record *memory)
{
    record = memory;
}

static struct mproof_reuse_histogram *find_row(const struct reuse *reuse,
                                               struct mproof_reuse_histogram *rows, size_t count,
                                               uint32_t number, bool may_add)
{
    size_t place = mproof_hash_word(number) * count >> 32;
    for (int probe = 0; probe < PROBES; probe++) {
        struct mproof_reuse_histogram *row = &rows[(place + probe) % count];
        uint32_t key = atomic_load_explicit(&row->key, memory_order_relaxed);
        if (!key && !may_add)
            return NULL;
        if (!key && atomic_compare_exchange_strong(&row->key, &key, number + 1)) {
            row->first_window = reuse->window;
            return row;
        }
        if (key == number + 1)
            return row;
    }
    return NULL;
}

/* Threads may lose each other's counts now and then, which a sample can bear better than a lock. */
static void count(struct mproof_reuse_histogram *row, int bin, enum mproof_reuse_count kind)
{
    if (bin < 0)
        return;
    uint32_t before = atomic_load_explicit(&row->counts[bin][kind], memory_order_relaxed);
    atomic_store_explicit(&row->counts[bin][kind], before + (before < UINT32_MAX),
                          memory_order_relaxed);
}

/* What one access adds, as bins. */
struct sighting {
    int load, store, across_windows;
    bool is_load_censored, is_store_censored;
    uint32_t last_window;
};

static void add_to(struct mproof_reuse_histogram *row, const struct cache_model *model,
                   const struct sighting *seen)
{
    if (!row)
        return;
    row->l2_kib = model->capacity[ZONE_L2] * (SAMPLE_BYTES >> 10);
    row->last_kib = mproof_cache_model_bytes(model) >> 10;
    count(row, seen->load,
          seen->is_load_censored ? MPROOF_REUSE_CENSORED_LOADS : MPROOF_REUSE_LOADS);
    count(row, seen->store,
          seen->is_store_censored ? MPROOF_REUSE_CENSORED_STORES : MPROOF_REUSE_STORES);
    bool is_earlier = seen->last_window && seen->last_window < row->first_window;
    if (seen->is_load_censored)
        count(row, is_earlier ? MPROOF_SEEN_EARLIER : seen->across_windows,
              MPROOF_REUSE_ACROSS_WINDOWS);
}

static void add_sighting(struct reuse *reuse, const struct cache_model *model, uint32_t block,
                         const struct sighting *seen)
{
    bool may_add = mproof_hash_word(++reuse->random) % ADMISSION_ODDS == 0;
    add_to(find_row(reuse, record->blocks, MPROOF_REUSE_BLOCKS, block, may_add)
               ?: &record->other_blocks,
           model, seen);
    if (!atomic_load_explicit(&mproof_engine.context_is_marked, memory_order_relaxed))
        return;
    struct mproof_reuse_histogram *phase =
        find_row(reuse, record->phases, MPROOF_REUSE_PHASES, mproof_engine.context, may_add);
    reuse->has_new_phase |= phase && phase->first_window == reuse->window;
    add_to(phase, model, seen);
}

/* The model has missed some accesses, and so has the stack. */
static void begin_window(struct reuse *reuse, const struct cache_model *model)
{
    reuse->window = ++windows;
    reuse->model_epoch = model->epoch;
    reuse->own_windows++;
    reuse->has_new_phase = false;
    reuse->fresh_lines = reuse->fresh_at_last_lap = 0;
    if (reuse->stack.capacity)
        return;
    uint32_t lines = MPROOF_MAX(model->capacity[ZONE_L3], 64);
    while (DEEPEST_CACHES * lines >> reuse->thinning > MOST_STACK_LINES)
        reuse->thinning++;
    reuse->stack.capacity = MPROOF_MIN(MOST_CACHES * lines >> reuse->thinning, MOST_STACK_LINES);
}

static int bin_of(const struct reuse *reuse, uint32_t lines)
{
    int bin = mproof_reuse_bin((uint64_t)lines * SAMPLE_BYTES << reuse->thinning);
    return MPROOF_MIN(MPROOF_MAX(bin, NOT_COUNTED), MPROOF_SEEN_EARLIER - 1);
}

void mproof_reuse_observe(struct reuse *reuse, const struct cache_model *model, uint32_t block,
                          uint64_t line, enum touch touch)
{
    if (!reuse->window || reuse->model_epoch != model->epoch)
        begin_window(reuse, model);
    if (!record || (uint32_t)line * LINE_HASH_FACTOR >= SAMPLED_BELOW >> reuse->thinning)
        return;
    uint32_t depth;
    struct stack_line *entry = mproof_reuse_stack_touch(&reuse->stack, line, &depth);
    struct sighting seen = {.load = bin_of(reuse, depth),
                            .store = NOT_COUNTED,
                            .is_load_censored = entry->window != reuse->window,
                            .last_window = entry->window};
    if (seen.is_load_censored) {
        reuse->fresh_lines += reuse->fresh_lines < reuse->stack.capacity;
        seen.across_windows = depth ? seen.load : MPROOF_NEVER_SEEN;
        seen.load = bin_of(reuse, reuse->fresh_lines);
        entry->bin_since_store = (int8_t)seen.load;
        entry->window = reuse->window;
        entry->is_censored = true;
    }
    entry->bin_since_store = (int8_t)MPROOF_MAX(entry->bin_since_store, seen.load);
    if (touch != TOUCH_LOAD) {
        seen.store = (int)entry->bin_since_store;
        seen.is_store_censored = entry->is_censored;
        entry->bin_since_store = NOT_COUNTED;
        entry->is_censored = false;
    }
    if (touch == TOUCH_OVERWRITE)
        seen.load = NOT_COUNTED;
    if ((seen.load >= 0 || seen.store >= 0) && !mproof_engine_is_paused())
        add_sighting(reuse, model, block, &seen);
}

void mproof_reuse_observe_range(struct reuse *reuse, const struct cache_model *model,
                                uint32_t block, uintptr_t start, size_t bytes, enum touch touch)
{
    uint64_t end = (start + bytes + LINE_BYTES - 1) / LINE_BYTES;
    for (uint64_t line = start / LINE_BYTES; (line = mproof_next_sampled_line(line, end)) < end;
         line++)
        mproof_reuse_observe(reuse, model, block, line, touch);
}
