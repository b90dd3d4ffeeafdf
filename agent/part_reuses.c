/* A part's reuse distances: the ranks' histograms, added up by function and by marked phase. */
#include <stdlib.h>
#include <sys/param.h>

#include "agent/part_builder.h"
#include "common/code_record.h"
#include "common/memory.h"

enum {
    MOST_FUNCTIONS = 24 /* the others are stored as one, to keep the profiles of large jobs small */
};

struct total {
    struct key {
        uint32_t phase;
        mproof_text function;
    } key;
    double accesses, l2_bytes, last_bytes; /* the sizes are weighted by the accesses */
    double counts[MPROOF_REUSE_BINS][MPROOF_REUSE_KINDS];
};

struct totals {
    struct mproof_keys keys;
    struct total *rows;
    size_t capacity;
};

static struct total *total_of(struct totals *totals, struct key key)
{
    size_t count = totals->keys.count, row = mproof_keys_number(&totals->keys, &key, sizeof(key));
    totals->rows = mproof_reserve(totals->rows, &totals->capacity, row + 1, sizeof(struct total));
    if (row == count)
        totals->rows[row] = (struct total){.key = key};
    return &totals->rows[row];
}

static void add_histogram(struct total *total, const struct mproof_reuse_histogram *histogram)
{
    double accesses = 0;
    for (int bin = 0; bin < MPROOF_REUSE_BINS; bin++)
        for (int kind = 0; kind < MPROOF_REUSE_KINDS; kind++) {
            double count = histogram->counts[bin][kind];
            total->counts[bin][kind] += count;
            accesses += count;
        }
    total->accesses += accesses;
    total->l2_bytes += accesses * 1024 * histogram->l2_kib;
    total->last_bytes += accesses * 1024 * histogram->last_kib;
}

static mproof_text function_of(struct mproof_part_builder *builder,
                               const struct mproof_member *member,
                               const struct mproof_code_record *code, uint32_t row)
{
    if (!row || row >= MIN(code->block_count, MPROOF_CODE_BLOCKS) ||
        !code->blocks[row].place.object)
        return 0;
    struct mproof_place place = code->blocks[row].place;
    struct mproof_object *object = mproof_part_object(builder, member->record, place);
    return mproof_profile_intern(builder->part,
                                 mproof_symbols_function(object, place.address).name);
}

static void add_rank(struct mproof_part_builder *builder, const struct mproof_member *member,
                     struct totals *totals)
{
    const struct mproof_code_record *code = member->regions[MPROOF_REGION_CODE].start;
    if (member->regions[MPROOF_REGION_CODE].bytes != sizeof(*code) || !code->has_reuses)
        return;
    const struct mproof_reuse_record *record = &code->reuses;
    add_histogram(total_of(totals, (struct key){MPROOF_NO_ROW, 0}), &record->other_blocks);
    for (size_t i = 0; i < MPROOF_REUSE_BLOCKS; i++)
        if (record->blocks[i].key) {
            struct key key = {MPROOF_NO_ROW,
                              function_of(builder, member, code, record->blocks[i].key - 1)};
            add_histogram(total_of(totals, key), &record->blocks[i]);
        }
    for (size_t i = 0; i < MPROOF_REUSE_PHASES; i++) {
        struct key key = {
            mproof_part_find_phase(builder, member->record, record->phases[i].key - 1), 0};
        if (key.phase != MPROOF_NO_ROW)
            add_histogram(total_of(totals, key), &record->phases[i]);
    }
}

static int most_accesses_first(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return (a->accesses < b->accesses) - (a->accesses > b->accesses);
}

static void store(struct mproof_profile *part, const struct total *total)
{
    for (int bin = 0; bin < MPROOF_REUSE_BINS; bin++) {
        struct mproof_reuse_row row = {
            .phase = total->key.phase,
            .function = total->key.function,
            .l2_bytes = __builtin_round(total->l2_bytes / total->accesses),
            .last_cache_bytes = __builtin_round(total->last_bytes / total->accesses),
            .distance_bytes = (double)mproof_reuse_bytes(bin),
        };
        double sum = 0;
        for (int kind = 0; kind < MPROOF_REUSE_KINDS; kind++)
            sum += row.counts[kind] = total->counts[bin][kind];
        if (sum)
            *mproof_profile_add_reuse(part) = row;
    }
}

static void add_total(struct total *sum, const struct total *term)
{
    sum->accesses += term->accesses;
    sum->l2_bytes += term->l2_bytes;
    sum->last_bytes += term->last_bytes;
    for (int bin = 0; bin < MPROOF_REUSE_BINS; bin++)
        for (int kind = 0; kind < MPROOF_REUSE_KINDS; kind++)
            sum->counts[bin][kind] += term->counts[bin][kind];
}

void mproof_part_add_reuses(struct mproof_part_builder *builder)
{
    struct totals totals = {0};
    for (size_t rank = 0; rank < builder->part->ranks.count; rank++)
        add_rank(builder, &builder->members[rank], &totals);
    if (totals.rows)
        qsort(totals.rows, totals.keys.count, sizeof(*totals.rows), most_accesses_first);

    struct total others = {.key.phase = MPROOF_NO_ROW};
    for (size_t i = 0, functions = 0; totals.rows && i < totals.keys.count; i++) {
        const struct total *total = &totals.rows[i];
        if (total->key.phase != MPROOF_NO_ROW ||
            (total->key.function && ++functions <= MOST_FUNCTIONS))
            store(builder->part, total);
        else
            add_total(&others, total);
    }
    store(builder->part, &others);
    mproof_keys_clear(&totals.keys);
    free(totals.rows);
}
