/* The sampled LRU caches. */
#include "wrapper/engine/traffic/cache_model.h"

#include "wrapper/engine/system.h"

enum {
    LAST = ZONES - 1,
    /* Chance puts a sample of 1000 scattered lines, which is 8 MiB, off by up to one part in 16. */
    MARGIN_PARTS = 16,
};

uint64_t mproof_next_sampled_line(uint64_t line, uint64_t end)
{
    /* By the three-gap theorem, neighbours in the sample are one of a few distances apart. */
    static const uint16_t gaps[] = {55, 89, 144, 233};
    if (mproof_line_is_sampled(line - 1))
        for (size_t i = 0; i < sizeof(gaps) / sizeof(*gaps); i++)
            if (mproof_line_is_sampled(line - 1 + gaps[i]))
                return line - 1 + gaps[i];
    while (line < end && !mproof_line_is_sampled(line))
        line++;
    return line;
}

static size_t bucket_of(uint64_t line)
{
    return line * UINT64_C(0xd6e8feb86659fd93) >> 50;
}

uint16_t mproof_cache_model_find(const struct cache_model *model, uint64_t line)
{
    /* The bound is for another thread, which may be led in a circle while the owner relinks. */
    const volatile struct cache_model *shared = model;
    uint16_t slot = shared->buckets[bucket_of(line)];
    for (int steps = 0; slot && steps < LARGEST_CACHE_LINES; steps++) {
        if (shared->lines[slot].line == line)
            return slot;
        slot = shared->lines[slot].same_hash;
    }
    return 0;
}

static void unlist(struct cache_model *model, uint16_t slot)
{
    struct cached_line *entry = &model->lines[slot];
    for (int zone = entry->zone; zone < ZONES; zone++) {
        model->held[zone]--;
        if (model->oldest[zone] == slot)
            model->oldest[zone] = entry->newer;
    }
    model->lines[entry->newer].older = entry->older;
    model->lines[entry->older].newer = entry->newer;
}

static void list_as_newest(struct cache_model *model, uint16_t slot)
{
    struct cached_line *entry = &model->lines[slot];
    entry->zone = 0;
    entry->newer = 0;
    entry->older = model->lines[0].older;
    model->lines[entry->older].newer = slot;
    model->lines[0].older = slot;

    for (int zone = 0; zone < ZONES; zone++) {
        if (!model->held[zone]++)
            model->oldest[zone] = slot;
        if (model->held[zone] > model->capacity[zone]) {
            struct cached_line *victim = &model->lines[model->oldest[zone]];
            victim->zone = zone + 1;
            victim->dirty &= ~(1 << zone);
            model->oldest[zone] = victim->newer;
            model->held[zone]--;
        }
    }
}

static void evict_down_to(struct cache_model *model, uint32_t lines)
{
    while (model->held[LAST] > lines) {
        uint16_t slot = model->oldest[LAST];
        unlist(model, slot);
        uint16_t *link = &model->buckets[bucket_of(model->lines[slot].line)];
        while (*link != slot)
            link = &model->lines[*link].same_hash;
        *link = model->lines[slot].same_hash;
        model->lines[slot] = (struct cached_line){.older = model->free_slot};
        model->free_slot = slot;
    }
}

void mproof_cache_model_empty(struct cache_model *model)
{
    evict_down_to(model, 0);
    mproof_cache_model_begin_epoch(model);
}

void mproof_cache_model_resize(struct cache_model *model, const uint64_t bytes[CACHE_LEVELS])
{
    uint64_t last = MPROOF_MAX(bytes[1], bytes[2]), margin = last / MARGIN_PARTS;
    const uint64_t zone_bytes[ZONES] = {bytes[0], bytes[1], last - margin, last, last + margin};
    for (uint64_t zone = 0, lines = 2; zone < ZONES; zone++) {
        lines = MPROOF_MAX(lines, (zone_bytes[zone] + SAMPLE_BYTES / 2) / SAMPLE_BYTES);
        model->capacity[zone] = MPROOF_MIN(lines, LARGEST_CACHE_LINES);
    }
    evict_down_to(model, model->capacity[LAST]);
    model->fresh = MPROOF_MIN(model->fresh, model->held[LAST]);

    /* Listing all lines again, from the oldest on, sorts them into the new zones. */
    uint16_t slot = model->lines[0].newer;
    model->lines[0].newer = model->lines[0].older = 0;
    for (int zone = 0; zone < ZONES; zone++)
        model->held[zone] = 0;
    for (uint16_t newer; slot; slot = newer) {
        newer = model->lines[slot].newer;
        list_as_newest(model, slot);
    }
}

static uint16_t insert(struct cache_model *model, uint64_t line)
{
    evict_down_to(model, model->capacity[LAST] - 1);
    uint16_t slot = model->free_slot ? model->free_slot : ++model->slots_taken;
    uint16_t *bucket = &model->buckets[bucket_of(line)];
    model->free_slot = model->lines[slot].older;
    model->lines[slot] = (struct cached_line){.line = line, .same_hash = *bucket};
    return *bucket = slot;
}

void mproof_cache_model_touch(struct cache_model *model, uint64_t line, enum touch touch,
                              uint32_t moved[ESTIMATED_KINDS])
{
    uint16_t slot = mproof_cache_model_find(model, line);
    int found_in = slot ? model->lines[slot].zone : ZONES;
    if (slot)
        unlist(model, slot);
    else
        slot = insert(model, line);
    list_as_newest(model, slot);

    struct cached_line *entry = &model->lines[slot];
    bool reads = touch != TOUCH_OVERWRITE, writes = touch != TOUCH_LOAD;
    unsigned dirtied = writes ? ~entry->dirty : 0;
    moved[TRAFFIC_L2] += (reads && found_in > ZONE_L1) + (dirtied >> ZONE_L1 & 1);
    moved[TRAFFIC_L3] += (reads && found_in > ZONE_L2) + (dirtied >> ZONE_L2 & 1);
    moved[TRAFFIC_DRAM_READ] += reads && found_in > ZONE_L3;
    moved[TRAFFIC_DRAM_WRITE] += dirtied >> ZONE_L3 & 1;
    entry->dirty |= dirtied;
    if (found_in > ZONE_L2)
        entry->came_from_memory = found_in > ZONE_L3;

    /*
     * A line that a stale model lacks may have come in while it was not looking. That is as likely
     * as the model is stale, and a hash stands in for the dice.
     */
    uint32_t stale_lines = mproof_cache_model_stale_lines(model);
    bool is_first_use = stale_lines && (found_in == ZONES || entry->epoch != model->epoch);
    bool is_doubtful_miss =
        found_in == ZONES && mproof_hash_word(line) * model->capacity[LAST] >> 32 < stale_lines;
    if (is_doubtful_miss || found_in == ZONE_L3 || found_in == ZONE_NEARLY_L3)
        moved[UNCERTAINTY] += reads + writes;
    model->doubtful_misses += is_doubtful_miss;
    model->fresh += is_first_use;
    entry->epoch = model->epoch;
}
