/* Looks some of a thread's lines up in the models of the others. */
#include "wrapper/engine/traffic/sharing.h"

#include "wrapper/engine/engine.h"

enum {
    COMPARED_LINES = 64, /* each costs a miss for every other thread */
    RESIZING_PARTS = 8,  /* so few lines tell the size no better than to one part in 8 */
};

static struct sharing *_Atomic all_threads;

/* The mean ratio that falls to this thread, of all its lines or of those that it has missed. */
static int64_t own_part(const struct sharing *self, int64_t threads, int64_t caches, bool of_misses)
{
    const struct cache_model *model = self->model;
    int64_t sum = 0, count = 0;
    for (int i = 0; i < COMPARED_LINES && threads > 1; i++) {
        const struct cached_line *entry =
            &model->lines[1 + (mproof_hash_word(i) * model->slots_taken >> 32)];
        if (!entry->line || (of_misses && !entry->came_from_memory))
            continue;
        int64_t others = 0;
        for (const struct sharing *other = all_threads; other; other = other->next)
            others += other != self && mproof_cache_model_find(other->model, entry->line);
        /* Where the rank spans several caches, only some of the others sit on this thread's. */
        sum += WHOLE * caches / (caches + MPROOF_MIN(others, threads - 1));
        count++;
    }
    return count ? sum / count : WHOLE;
}

void mproof_sharing_fit(struct sharing *sharing, struct cache_model *model)
{
    if (!sharing->model) {
        sharing->model = model;
        while (!atomic_compare_exchange_weak(&all_threads, &sharing->next, sharing))
            continue;
    }
    const struct mproof_node_facts *node = &mproof_engine.node;
    const int last = node->cache_bytes[2] ? 2 : 1;
    int64_t threads = MPROOF_MAX(mproof_engine.busy_threads, 1);
    uint64_t bytes[CACHE_LEVELS];
    for (int level = 0; level < CACHE_LEVELS; level++) {
        int64_t caches = MPROOF_MAX(node->cache_instances[level], 1);
        uint64_t size = node->cache_bytes[level];
        uint64_t part = size * caches / MPROOF_MAX(node->cache_ranks[level], 1) / threads;
        if (level == last) {
            part = part * WHOLE / own_part(sharing, threads, caches, false);
            sharing->own_misses = own_part(sharing, threads, caches, true);
        }
        bytes[level] = MPROOF_MIN(size, part);
    }
    uint64_t before = mproof_cache_model_bytes(model);
    uint64_t after = MPROOF_MIN(bytes[last], (uint64_t)LARGEST_CACHE_LINES * SAMPLE_BYTES);
    if (MPROOF_MAX(before, after) - MPROOF_MIN(before, after) > before / RESIZING_PARTS || !before)
        mproof_cache_model_resize(model, bytes);
}
