/*
 * What each block of code did in a kind's last sample. Native intervals repeat that in the code
 * record, so that functions and loops are extrapolated just as the totals are.
 */
#pragma once

#include "common/code_record.h"
#include "wrapper/engine/system.h"

enum {
    WHOLE_INTERVAL = 1 << 16, /* weights are intervals, in fixed point */
};

/* All zeros is an empty sample. */
struct block_counts {
    uint32_t first_entry;
    int64_t intervals;              /* that they add up */
    int64_t owed_weight;            /* not yet in the code record */
    int64_t gap, earlier_intervals; /* before this sample, and in the one before that */
    struct block_counts *next_owing;
    bool is_owing;
};

/* One thread's memory for all that it extrapolates. */
struct block_store {
    struct pool pool;
    bool is_full; /* samples may lack blocks now, so it has to be emptied before any is used */
    uint32_t *buckets, bucket_count, entry_count;
    struct block_counts *owing;
};

/* Zeroed; NULL if there is no room at all. */
void *mproof_block_store_take(struct block_store *store, size_t bytes);

/* Notes an amount that has been added to the code record. */
void mproof_block_counts_add(struct block_store *store, struct block_counts *counts, uint32_t row,
                             enum mproof_block_sum sum, int64_t amount);

/* Adds all of `from` to `to`, unless that is NULL, and empties it. */
void mproof_block_counts_move(struct block_store *store, struct block_counts *to,
                              struct block_counts *from);

void mproof_block_counts_owe(struct block_store *store, struct block_counts *counts,
                             int64_t weight);

/* Begins a new sample, which takes `moved` intervals of the `gap` before it over from the old. */
void mproof_block_counts_renew(struct block_store *store, struct block_counts *counts, int64_t gap,
                               int64_t moved);

/* Adds all that is owed to the code record. */
void mproof_block_store_pay(struct block_store *store);

/* Two independent errors together, to within a percent. */
static inline int64_t mproof_add_errors(int64_t a, int64_t b)
{
    int64_t large = MPROOF_MAX(a, b), small = MPROOF_MIN(a, b);
    return small > 0 ? large + (int64_t)((__int128)small * small / (2 * large + small * 2 / 5))
                     : large;
}
