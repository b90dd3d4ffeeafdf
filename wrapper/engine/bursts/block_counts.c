/* Samples are plain arrays: a large program passes over millions of entries each second. */
#include "wrapper/engine/bursts/block_counts.h"

#include "wrapper/engine/code_account.h"

enum {
    RESERVE_BYTES = 256 << 10, /* for the sites and kinds of intervals that are under way */
    FACTOR_SHIFT = 32,
};

void *mproof_block_store_take(struct block_store *store, size_t bytes)
{
    const size_t alignment = _Alignof(__int128);
    bytes = (bytes + alignment - 1) & -alignment;
    store->is_full |= store->pool.used + bytes + RESERVE_BYTES > store->pool.size;
    if (mproof_pool_ensure(&store->pool, bytes))
        return mproof_pool_take(&store->pool, bytes);
    store->is_full = true;
    return NULL;
}

void mproof_block_store_append(struct block_store *store, struct tally *tally, int role,
                               int64_t amount)
{
    struct block_counts *running = &store->running;
    struct pool *pool = &store->running_pool;
    if (running->count == running->capacity) {
        if (!mproof_pool_ensure(pool, pool->backed + 1)) {
            store->is_full = true;
            return;
        }
        running->entries = (struct tally_entry *)pool->start;
        running->capacity = pool->backed / sizeof(*running->entries);
    }
    *tally = (struct tally){running->count, role};
    running->entries[running->count++] = (struct tally_entry){tally, amount};
}

static int64_t times(int64_t amount, __int128 factor)
{
    return (int64_t)((amount * factor + (INT64_C(1) << (FACTOR_SHIFT - 1))) >> FACTOR_SHIFT);
}

static __int128 factor_of(const struct block_counts *counts, int64_t weight)
{
    return weight ? weight * ((__int128)1 << FACTOR_SHIFT) / MPROOF_MAX(counts->intervals, 1) : 0;
}

static void pay(struct block_store *store, struct block_counts *counts)
{
    __int128 factor = factor_of(counts, counts->owed.extrapolated);
    __int128 factors[MPROOF_BLOCK_DEVIATIONS];
    bool deviates = false;
    for (int i = 0; i < MPROOF_BLOCK_DEVIATIONS; i++)
        deviates |= (factors[i] = factor_of(counts, counts->owed.deviations[i])) != 0;
    counts->owed = (struct repeats){0};
    for (uint32_t i = 0; (factor || deviates) && !store->code_is_gone && i < counts->count; i++) {
        const struct tally_entry *entry = &counts->entries[i];
        int64_t *deviations =
            mproof_code_extrapolate(&store->changed, entry->tally, times(entry->amount, factor));
        for (int k = 0; deviations && k < MPROOF_BLOCK_DEVIATIONS; k++)
            deviations[k] += times(entry->amount, factors[k]);
    }
}

/* The old array is left unused. Each is a half larger, so that wastes little. */
static bool make_room(struct block_store *store, struct block_counts *sample, uint32_t count)
{
    if (count <= sample->capacity)
        return true;
    uint32_t capacity = MPROOF_MAX(count + count / 8, sample->capacity + sample->capacity / 2);
    struct tally_entry *entries =
        store->is_full ? NULL : mproof_block_store_take(store, capacity * sizeof(*entries));
    if (!entries)
        return false;
    for (volatile uint32_t i = 0; i < sample->count; i++) /* not by the C library's memcpy */
        entries[i] = sample->entries[i];
    sample->entries = entries;
    sample->capacity = capacity;
    return true;
}

static void add_running(struct block_store *store, struct block_counts *sample)
{
    const struct block_counts *running = &store->running;
    uint32_t left = sample->latest_count = running->count;
    for (uint32_t i = 0; left && i < sample->count; i++) {
        struct tally_entry *same = mproof_running_entry(store, sample->entries[i].tally);
        if (same) {
            sample->entries[i].amount += same->amount;
            same->tally = NULL;
            left--;
        }
    }
    if (left && make_room(store, sample, sample->count + left))
        for (uint32_t i = 0; i < running->count; i++)
            if (running->entries[i].tally)
                sample->entries[sample->count++] = running->entries[i];
}

void mproof_block_store_end_interval(struct block_store *store, struct block_counts *sample)
{
    if (store->running.is_owing)
        pay(store, &store->running);
    if (sample && !store->code_is_gone)
        add_running(store, sample);
    store->running.count = 0;
    store->is_recording = false;
}

static void list_as_owing(struct block_store *store, struct block_counts *counts)
{
    if (counts->is_owing)
        return;
    counts->is_owing = true;
    counts->next_owing = store->owing;
    store->owing = counts;
}

void mproof_block_counts_owe(struct block_store *store, struct block_counts *counts, int64_t weight)
{
    counts->owed.extrapolated += weight;
    if (weight)
        list_as_owing(store, counts);
}

void mproof_block_counts_renew(struct block_store *store, struct block_counts *counts, int64_t gap,
                               int64_t moved)
{
    uint32_t random = mproof_hash_word(++store->random);
    int deviation = (int)(store->random % MPROOF_BLOCK_DEVIATIONS);
    int64_t step = counts->intervals ? (random >> 31 ? gap : -gap) * WHOLE_INTERVAL : 0;
    counts->owed.extrapolated -= moved * WHOLE_INTERVAL;
    counts->owed.deviations[deviation] -= step;
    pay(store, counts);
    counts->count = 0;
    counts->owed.extrapolated = moved * WHOLE_INTERVAL;
    counts->owed.deviations[deviation] = step;
    list_as_owing(store, counts);
}

void mproof_block_store_pay(struct block_store *store)
{
    for (; store->owing; store->owing = store->owing->next_owing) {
        pay(store, store->owing);
        store->owing->is_owing = false;
    }
}

void mproof_block_store_empty(struct block_store *store)
{
    mproof_block_store_pay(store);
    if (store->pool.used)
        mproof_pool_empty(&store->pool, 0);
    store->running.count = 0;
    store->is_full = store->is_recording = store->code_is_gone = false;
}
