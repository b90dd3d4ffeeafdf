/* The sampled LRU caches. */
#include "wrapper/engine/traffic/cache_model.h"

enum {
    LAST = CACHE_LEVELS - 1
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

static uint16_t *bucket_of(struct cache_model *model, uint64_t line)
{
    return &model->buckets[line * UINT64_C(0xd6e8feb86659fd93) >> 50];
}

void mproof_cache_model_reset(struct cache_model *model, const uint64_t bytes[CACHE_LEVELS])
{
    for (uint32_t i = 1; i <= model->held[LAST]; i++)
        *bucket_of(model, model->lines[i].line) = 0;
    model->lines[0].newer = model->lines[0].older = 0;

    uint32_t inner = 1;
    for (int level = 0; level < CACHE_LEVELS; level++) {
        uint64_t lines = (bytes[level] + SAMPLE_BYTES / 2) / SAMPLE_BYTES;
        uint32_t most = LARGEST_CACHE_LINES - (LAST - level);
        inner = lines <= inner ? inner + 1 : lines > most ? most : (uint32_t)lines;
        model->capacity[level] = inner;
        model->held[level] = model->oldest[level] = 0;
    }
}

static void unlist(struct cache_model *model, uint16_t index)
{
    struct cached_line *entry = &model->lines[index];
    for (int level = entry->level; level < CACHE_LEVELS; level++) {
        model->held[level]--;
        if (model->oldest[level] == index)
            model->oldest[level] = entry->newer;
    }
    model->lines[entry->newer].older = entry->older;
    model->lines[entry->older].newer = entry->newer;
}

static void list_as_newest(struct cache_model *model, uint16_t index)
{
    struct cached_line *entry = &model->lines[index];
    entry->level = 0;
    entry->newer = 0;
    entry->older = model->lines[0].older;
    model->lines[entry->older].newer = index;
    model->lines[0].older = index;

    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (!model->held[level]++)
            model->oldest[level] = index;
        if (model->held[level] > model->capacity[level]) {
            struct cached_line *victim = &model->lines[model->oldest[level]];
            victim->level = level + 1;
            victim->dirty &= ~(1 << level);
            model->oldest[level] = victim->newer;
            model->held[level]--;
        }
    }
}

static uint16_t make_room(struct cache_model *model)
{
    if (!mproof_cache_model_is_full(model))
        return model->held[LAST] + 1;
    uint16_t index = model->oldest[LAST];
    unlist(model, index);
    uint16_t *link = bucket_of(model, model->lines[index].line);
    while (*link != index)
        link = &model->lines[*link].same_hash;
    *link = model->lines[index].same_hash;
    return index;
}

bool mproof_cache_model_touch(struct cache_model *model, uint64_t line, enum touch touch,
                              uint32_t moved[TRAFFIC_KINDS])
{
    uint16_t *bucket = bucket_of(model, line);
    uint16_t index = *bucket;
    while (index && model->lines[index].line != line)
        index = model->lines[index].same_hash;

    int found_at = index ? model->lines[index].level : CACHE_LEVELS;
    if (index) {
        unlist(model, index);
    } else {
        index = make_room(model);
        model->lines[index] = (struct cached_line){.line = line, .same_hash = *bucket};
        *bucket = index;
    }
    list_as_newest(model, index);

    struct cached_line *entry = &model->lines[index];
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (level < found_at && touch != TOUCH_OVERWRITE)
            moved[level]++;
        if (touch != TOUCH_LOAD && !(entry->dirty & 1 << level))
            moved[level == LAST ? TRAFFIC_DRAM_WRITE : level]++;
    }
    if (touch != TOUCH_LOAD)
        entry->dirty = (1 << CACHE_LEVELS) - 1;
    return found_at == CACHE_LEVELS;
}
