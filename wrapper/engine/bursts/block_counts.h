/*
 * What each piece of code did in a kind's last sample. Native intervals repeat that, so that
 * functions and loops are extrapolated just as the totals are.
 *
 * Errors are extrapolated in the same way. The step from one sample to the next, over the gap
 * between them, goes with a random sign into one of a few sums, the deviations. Being sums, they
 * can be kept for each exit and added up for a block later: runs that merely move from one copy of
 * a block to another cancel. Their squares add up to an estimate of the variance.
 */
#pragma once

#include "common/code_record.h"
#include "wrapper/engine/system.h"

enum {
    WHOLE_INTERVAL = 1 << 16, /* weights are intervals, in fixed point */
};

/* Something that samples count, such as an exit's runs. It lies within what it belongs to. */
struct tally {
    uint32_t place : 28; /* in the running interval's list, if the entry there is its own */
    uint32_t role : 4;   /* tells the code account what it belongs to */
};

struct tally_entry {
    struct tally *tally;
    int64_t amount;
};

/* How often a sample is to be repeated, or a tally has been, in fixed point. */
struct repeats {
    int64_t extrapolated, deviations[MPROOF_BLOCK_DEVIATIONS];
};

/* All zeros is an empty sample. */
struct block_counts {
    struct tally_entry *entries;
    uint32_t count, capacity;
    uint32_t latest_count; /* of the last interval that it was given */
    int64_t intervals;     /* that they add up */
    struct repeats owed;
    struct block_counts *next_owing;
    bool is_owing;
};

/* One thread's memory for all that it extrapolates. */
struct block_store {
    struct pool pool, running_pool;
    bool is_full;      /* samples may be incomplete, so it has to be emptied before any is used */
    bool is_recording; /* into `running` */
    bool code_is_gone; /* to which its samples point */
    struct block_counts running; /* the interval, whose kind is not known until it ends */
    struct block_counts *owing;
    uint64_t random;
    struct fragment *changed; /* since the code record was last brought up to date */
};

/* Zeroed; NULL if there is no room at all. */
void *mproof_block_store_take(struct block_store *store, size_t bytes);

/* Adds an entry to the running interval. */
void mproof_block_store_append(struct block_store *store, struct tally *tally, int role,
                               int64_t amount);

static inline struct tally_entry *mproof_running_entry(const struct block_store *store,
                                                       const struct tally *tally)
{
    struct tally_entry *entries = store->running.entries;
    return tally->place < store->running.count && entries[tally->place].tally == tally
               ? &entries[tally->place]
               : NULL;
}

/* Notes an amount that has been counted, for native intervals to repeat. */
static inline void mproof_block_store_record(struct block_store *store, struct tally *tally,
                                             int role, int64_t amount)
{
    if (!store->is_recording || !amount)
        return;
    struct tally_entry *entry = mproof_running_entry(store, tally);
    if (entry)
        entry->amount += amount;
    else
        mproof_block_store_append(store, tally, role, amount);
}

/* Stops recording, and adds the running interval to the sample, unless that is NULL. */
void mproof_block_store_end_interval(struct block_store *store, struct block_counts *sample);

void mproof_block_counts_owe(struct block_store *store, struct block_counts *counts,
                             int64_t weight);

/* Begins a new sample, which takes `moved` intervals of the `gap` before it over from the old. */
void mproof_block_counts_renew(struct block_store *store, struct block_counts *counts, int64_t gap,
                               int64_t moved);

/* Hands all that is owed to the code account. */
void mproof_block_store_pay(struct block_store *store);

/* Forgets all samples, and all that was taken. */
void mproof_block_store_empty(struct block_store *store);

/* Two independent errors together, to within a percent. */
static inline int64_t mproof_add_errors(int64_t a, int64_t b)
{
    int64_t large = MPROOF_MAX(a, b), small = MPROOF_MIN(a, b);
    return small > 0 ? large + (int64_t)((__int128)small * small / (2 * large + small * 2 / 5))
                     : large;
}
