/* A rough LRU cache of large regions, which a few addresses at each sample of the time can feed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    REGION_SLOT_BITS = 9
};

/* All zeros is a thread that has touched nothing. */
struct regions {
    uint32_t generation, members;
    struct region {
        uintptr_t address; /* at which it was last seen */
        uint32_t generation;
        bool is_being_crossed; /* by a stream, for the first time */
    } slots[1 << REGION_SLOT_BITS];
};

/* Whether an access has moved from one sample to the next as a stream would, and not jumped. */
static inline bool mproof_is_sweep(uintptr_t from, uintptr_t to, uint64_t cache_bytes)
{
    return to - from < cache_bytes;
}

/* True if the access has moved on to data that the cache would not hold. */
bool mproof_regions_visit(struct regions *regions, uintptr_t from, uintptr_t to,
                          uint64_t cache_bytes);
