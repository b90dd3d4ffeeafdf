/* One hash table for all kinds, in which each kind's entries are also a list. */
#include "wrapper/engine/bursts/block_counts.h"

#include <stdlib.h>

#include "wrapper/engine/code_account.h"

struct block_entry {
    const struct block_counts *owner;
    struct block_entry *same_hash, *next;
    uint32_t row;
    bool is_listed;
    int64_t earlier_runs, error_runs;
    int64_t sums[MPROOF_BLOCK_REPEATED_SUMS];
};

void *mproof_block_store_take(struct block_store *store, size_t bytes)
{
    const size_t alignment = _Alignof(__int128);
    bytes = (bytes + alignment - 1) & -alignment;
    store->is_full |= !mproof_pool_ensure(&store->pool, bytes);
    return store->is_full ? NULL : mproof_pool_take(&store->pool, bytes);
}

static struct block_entry *find_entry(struct block_store *store, struct block_counts *counts,
                                      uint32_t row)
{
    if (!store->buckets &&
        !(store->buckets = mproof_block_store_take(store, BLOCK_BUCKETS * sizeof(void *))))
        return NULL;
    /* Neighbouring rows stay neighbours, since they mostly run together. */
    struct block_entry **bucket =
        &store->buckets[(mproof_hash_word((uintptr_t)counts) + row) % BLOCK_BUCKETS];
    struct block_entry *entry = *bucket;
    while (entry && (entry->owner != counts || entry->row != row))
        entry = entry->same_hash;
    if (!entry && (entry = mproof_block_store_take(store, sizeof(*entry)))) {
        entry->owner = counts;
        entry->row = row;
        entry->same_hash = *bucket;
        *bucket = entry;
    }
    if (entry && !entry->is_listed) {
        entry->is_listed = true;
        entry->next = counts->entries;
        counts->entries = entry;
    }
    return entry;
}

void mproof_block_counts_add(struct block_store *store, struct block_counts *counts, uint32_t row,
                             enum mproof_block_sum sum, int64_t amount)
{
    struct block_entry *entry = find_entry(store, counts, row);
    if (entry)
        entry->sums[sum] += amount;
}

static int64_t at_weight(int64_t amount, int64_t weight, int64_t intervals)
{
    __int128 whole = (__int128)MPROOF_MAX(intervals, 1) * WHOLE_INTERVAL;
    return amount
               ? (int64_t)(((__int128)amount * weight + (weight < 0 ? -whole : whole) / 2) / whole)
               : 0;
}

static void pay(struct block_counts *counts)
{
    for (struct block_entry *entry = counts->owed_weight ? counts->entries : NULL; entry;
         entry = entry->next) {
        for (int sum = 0; sum < MPROOF_BLOCK_REPEATED_SUMS; sum++) {
            int64_t amount = at_weight(entry->sums[sum], counts->owed_weight, counts->intervals);
            mproof_code_add_estimate(entry->row, sum, amount);
            if (sum == MPROOF_BLOCK_RUNS)
                mproof_code_add_estimate(entry->row, MPROOF_BLOCK_EXTRAPOLATED_RUNS, amount);
        }
    }
    counts->owed_weight = 0;
}

void mproof_block_counts_move(struct block_store *store, struct block_counts *to,
                              struct block_counts *from)
{
    pay(from);
    for (struct block_entry *entry = from->entries; entry; entry = entry->next) {
        struct block_entry *sum = to ? find_entry(store, to, entry->row) : NULL;
        for (int i = 0; i < MPROOF_BLOCK_REPEATED_SUMS; i++) {
            if (sum)
                sum->sums[i] += entry->sums[i];
            entry->sums[i] = 0;
        }
        entry->is_listed = false;
    }
    from->entries = NULL;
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
    int64_t step = at_weight(entry->sums[MPROOF_BLOCK_RUNS], weight, counts->intervals) -
                   at_weight(entry->earlier_runs, weight, counts->earlier_intervals);
    int64_t error = mproof_add_errors(entry->error_runs, llabs(step));
    mproof_code_add_estimate(entry->row, MPROOF_BLOCK_ERROR_RUNS, error - entry->error_runs);
    entry->error_runs = error;
}

void mproof_block_counts_renew(struct block_store *store, struct block_counts *counts, int64_t gap,
                               int64_t moved)
{
    counts->owed_weight -= moved * WHOLE_INTERVAL;
    pay(counts);
    for (struct block_entry **link = &counts->entries, *entry; (entry = *link);) {
        if (counts->earlier_intervals && counts->gap + gap)
            add_error(counts, entry, gap);
        entry->earlier_runs = entry->sums[MPROOF_BLOCK_RUNS];
        for (int i = 0; i < MPROOF_BLOCK_REPEATED_SUMS; i++)
            entry->sums[i] = 0;
        if ((entry->is_listed = entry->earlier_runs))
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
        pay(store->owing);
        store->owing->is_owing = false;
    }
}
