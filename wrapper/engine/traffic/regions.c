/* Regions age in generations, each of which fills a part of the cache. */
#include "wrapper/engine/traffic/regions.h"

#include "common/hash.h"

enum {
    REGIONS_SHIFT = 5, /* a cache holds 32 to 64: more would take long to sweep at each sample */
    GENERATIONS = 4,   /* in a cache, which tells its size to a quarter */
};

static bool is_new(struct regions *regions, uintptr_t address, bool sweeps, int shift,
                   uint64_t cache_bytes)
{
    struct region *region = &regions->slots[mproof_hash_bucket(address >> shift, REGION_SLOT_BITS)];
    uint32_t age = regions->generation - region->generation;
    bool arrives = (region->address ^ address) >> shift || age >= GENERATIONS;
    /* A slow stream takes several samples to cross a region. */
    bool is_fresh = arrives || (region->is_being_crossed && address > region->address);
    *region = (struct region){address, regions->generation, is_fresh && sweeps};
    if ((arrives || age) && ++regions->members >= (cache_bytes >> shift) / GENERATIONS) {
        regions->generation++;
        regions->members = 0;
    }
    return is_fresh;
}

bool mproof_regions_visit(struct regions *regions, uintptr_t from, uintptr_t to,
                          uint64_t cache_bytes)
{
    int shift = 63 - __builtin_clzll(cache_bytes | 1 << REGIONS_SHIFT) - REGIONS_SHIFT;
    bool leaves_cache = false, sweeps = mproof_is_sweep(from, to, cache_bytes);
    /* A fast stream crosses several between two samples, and they all take room. */
    for (uintptr_t number = (from >> shift) + 1; sweeps && number < to >> shift; number++)
        leaves_cache |= is_new(regions, number << shift, false, shift, cache_bytes);
    return is_new(regions, to, sweeps, shift, cache_bytes) || leaves_cache;
}
