/* The record's rows of MPI calls: one for each function, call site and thread slot. */
#pragma once

#include "common/hash.h"
#include "wrapper/rank/mpi_state.h"
#include "wrapper/unwind/objects.h"

enum {
    MPROOF_FUNCTIONS = 512,
    MPROOF_SPIN_FUNCTION =
        MPROOF_FUNCTIONS, /* stands for the time in the program's own spin loops */
    MPROOF_SITE_BUCKET_BITS = 12,
};

/* What the rank keeps about a row, outside the record. */
struct mproof_site {
    uintptr_t pc;
    _Atomic uint64_t stamp; /* when `pc` was last seen to be the row's place */
    const char *name;
    struct mproof_record_site *row;
    uint16_t function, slot, next_in_bucket;
    bool from_mpi4py;
    _Atomic uint8_t gaps; /* enum mproof_gaps */
};

/* Each function has an overflow site at its number. They are in no bucket, so 0 ends a chain. */
extern struct mproof_site mproof_sites[MPROOF_RECORD_SITES];
extern _Atomic uint16_t mproof_site_buckets[1 << MPROOF_SITE_BUCKET_BITS];

static inline _Atomic uint16_t *mproof_sites_bucket(uintptr_t pc, unsigned slot)
{
    return &mproof_site_buckets[mproof_hash_bucket(pc + slot, MPROOF_SITE_BUCKET_BITS)];
}

MPROOF_INLINE struct mproof_site *mproof_sites_search(uintptr_t pc, unsigned function,
                                                      unsigned slot)
{
    for (uint32_t index = *mproof_sites_bucket(pc, slot); index;) {
        struct mproof_site *site = &mproof_sites[index];
        if (site->pc == pc && site->function == function && site->slot == slot &&
            mproof_objects_stamp_is_current(
                atomic_load_explicit(&site->stamp, memory_order_relaxed)))
            return site;
        index = site->next_in_bucket;
    }
    return NULL;
}

struct mproof_site *mproof_sites_add(uintptr_t pc, unsigned function, const char *name);

/* The site in which this thread counts. `name` must last. */
MPROOF_INLINE struct mproof_site *mproof_sites_find(uintptr_t pc, unsigned function,
                                                    const char *name)
{
    struct mproof_site *site = mproof_sites_search(pc, function, mproof_mpi_state->slot);
    return site ? site : mproof_sites_add(pc, function, name);
}

/* Takes what is counted while the rank is paused. */
extern struct mproof_site mproof_no_site;

#define MPROOF_SITE_ADD(site, figure, amount)                                       \
    ((site)->slot == MPROOF_SHARED_SLOT                                             \
         ? (void)__atomic_fetch_add(&(site)->row->figure, amount, __ATOMIC_RELAXED) \
         : (void)((site)->row->figure += (amount)))

static inline int mproof_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static inline int mproof_size_bin(int64_t bytes)
{
    int bin = (mproof_bit_length(bytes) + 1) / 2;
    return bin < MPROOF_SITE_BINS ? bin : MPROOF_SITE_BINS - 1;
}

/*
 * Adds what a nonblocking receive got to the call that began it, which any thread may have made. If
 * that began nothing else, it moves up from the histogram's first bin.
 */
static inline void mproof_sites_add_received(const struct mproof_site *site, int64_t bytes,
                                             bool alone)
{
    if (site->slot != mproof_mpi_state->slot && site != &mproof_no_site)
        site = mproof_sites_find(site->pc, site->function, site->name);
    MPROOF_SITE_ADD(site, bytes, bytes);
    if (alone) {
        MPROOF_SITE_ADD(site, sizes[mproof_size_bin(bytes)], 1);
        MPROOF_SITE_ADD(site, sizes[0], -1);
    }
}
