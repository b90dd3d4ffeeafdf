/* One hash table for all kinds, in which each kind's entries are also a list. */
#include "wrapper/engine/bursts/block_counts.h"

#include <stdlib.h>

#include "wrapper/engine/code_account.h"

enum {
    FIRST_BUCKETS = 1 << 12,
    RESERVE_BYTES = 256 << 10, /* for the sites and kinds of intervals that are under way */
};

/* Two of a block's sums: most blocks need only the first pair. Links are offsets in the pool. */
struct block_entry {
    uint32_t owner, same_hash, next;
    uint32_t row : 27, pair : 4, is_listed : 1;
    int64_t sums[2];
    int64_t earlier_runs, error_runs; /* with the first pair */
};
_Static_assert(MPROOF_BLOCK_RUNS == 0 && MPROOF_BLOCK_REPEATED_SUMS % 2 == 0, "sums come in pairs");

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

/* The buckets come before any entry, so none has the offset 0. */
static struct block_entry *entry_at(const struct block_store *store, uint32_t offset)
{
    return offset ? (struct block_entry *)(store->pool.start + offset) : NULL;
}

/* Neighbouring rows stay neighbours, since they mostly run together. */
static uint32_t *bucket_of(const struct block_store *store, uint32_t owner, uint32_t row,
                           uint32_t pair)
{
    return &store->buckets[(mproof_hash_word(owner + pair) + row) & (store->bucket_count - 1)];
}

static void grow(struct block_store *store)
{
    uint32_t *old = store->buckets, old_count = store->bucket_count;
    uint32_t count = old_count ? 4 * old_count : FIRST_BUCKETS;
    uint32_t *buckets = mproof_block_store_take(store, count * sizeof(*buckets));
    if (!buckets)
        return;
    store->buckets = buckets;
    store->bucket_count = count;
    for (uint32_t i = 0; i < old_count; i++)
        for (struct block_entry *entry; (entry = entry_at(store, old[i]));) {
            uint32_t offset = old[i],
                     *bucket = bucket_of(store, entry->owner, entry->row, entry->pair);
            old[i] = entry->same_hash;
            entry->same_hash = *bucket;
            *bucket = offset;
        }
}

void mproof_block_counts_add(struct block_store *store, struct block_counts *counts, uint32_t row,
                             enum mproof_block_sum sum, int64_t amount)
{
    if (store->entry_count >= store->bucket_count && !store->is_full)
        grow(store);
    if (store->is_full)
        return;
    uint32_t owner = (uint32_t)(uintptr_t)counts, pair = sum / 2;
    uint32_t *bucket = bucket_of(store, owner, row, pair);
    struct block_entry *entry = entry_at(store, *bucket);
    while (entry && (entry->owner != owner || entry->row != row || entry->pair != pair))
        entry = entry_at(store, entry->same_hash);
    if (!entry) {
        if (!(entry = mproof_block_store_take(store, sizeof(*entry))))
            return;
        *entry =
            (struct block_entry){.owner = owner, .same_hash = *bucket, .row = row, .pair = pair};
        *bucket = (char *)entry - store->pool.start;
        store->entry_count++;
    }
    if (!entry->is_listed) {
        entry->is_listed = true;
        entry->next = counts->first_entry;
        counts->first_entry = (char *)entry - store->pool.start;
    }
    entry->sums[sum % 2] += amount;
}

static int64_t at_weight(int64_t amount, int64_t weight, int64_t intervals)
{
    __int128 whole = (__int128)MPROOF_MAX(intervals, 1) * WHOLE_INTERVAL;
    return amount
               ? (int64_t)(((__int128)amount * weight + (weight < 0 ? -whole : whole) / 2) / whole)
               : 0;
}

static void pay(const struct block_store *store, struct block_counts *counts)
{
    for (struct block_entry *entry = entry_at(store, counts->first_entry);
         entry && counts->owed_weight; entry = entry_at(store, entry->next))
        for (int i = 0; i < 2; i++) {
            int64_t amount = at_weight(entry->sums[i], counts->owed_weight, counts->intervals);
            mproof_code_add_estimate(entry->row, 2 * entry->pair + i, amount);
            if (!entry->pair && !i)
                mproof_code_add_estimate(entry->row, MPROOF_BLOCK_EXTRAPOLATED_RUNS, amount);
        }
    counts->owed_weight = 0;
}

void mproof_block_counts_move(struct block_store *store, struct block_counts *to,
                              struct block_counts *from)
{
    pay(store, from);
    for (struct block_entry *entry; (entry = entry_at(store, from->first_entry));
         from->first_entry = entry->next) {
        for (int i = 0; i < 2; i++) {
            if (to && entry->sums[i])
                mproof_block_counts_add(store, to, entry->row, 2 * entry->pair + i, entry->sums[i]);
            entry->sums[i] = 0;
        }
        entry->is_listed = false;
    }
}

void mproof_block_counts_owe(struct block_store *store, struct block_counts *counts, int64_t weight)
{
    counts->owed_weight += weight;
    if (counts->is_owing || !weight)
        return;
    counts->is_owing = true;
    counts->next_owing = store->owing;
    store->owing = counts;
}

/* The step from the sample before, over the gaps on both sides of this one, as a 95% interval. */
static void add_error(const struct block_counts *counts, struct block_entry *entry,
                      int64_t later_gap)
{
    int64_t weight = (counts->gap + later_gap) * WHOLE_INTERVAL;
    int64_t step = at_weight(entry->sums[0], weight, counts->intervals) -
                   at_weight(entry->earlier_runs, weight, counts->earlier_intervals);
    int64_t error = mproof_add_errors(entry->error_runs, llabs(step));
    mproof_code_add_estimate(entry->row, MPROOF_BLOCK_ERROR_RUNS, error - entry->error_runs);
    entry->error_runs = error;
}

void mproof_block_counts_renew(struct block_store *store, struct block_counts *counts, int64_t gap,
                               int64_t moved)
{
    counts->owed_weight -= moved * WHOLE_INTERVAL;
    pay(store, counts);
    struct block_entry *entry;
    for (uint32_t *link = &counts->first_entry; (entry = entry_at(store, *link));) {
        if (!entry->pair && counts->earlier_intervals && counts->gap + gap)
            add_error(counts, entry, gap);
        entry->is_listed = (entry->earlier_runs = entry->sums[0]) != 0;
        entry->sums[0] = entry->sums[1] = 0;
        if (entry->is_listed)
            link = &entry->next;
        else
            *link = entry->next;
    }
    counts->earlier_intervals = counts->intervals;
    counts->gap = gap;
    mproof_block_counts_owe(store, counts, moved * WHOLE_INTERVAL);
}

void mproof_block_store_pay(struct block_store *store)
{
    for (; store->owing; store->owing = store->owing->next_owing) {
        pay(store, store->owing);
        store->owing->is_owing = false;
    }
}
