/* A cache of large regions, in which a region stays until enough others have arrived after it. */
#include "wrapper/engine/traffic/roaming.h"

#include <stdbool.h>

#include "common/hash.h"

enum {
    REGIONS_SHIFT = 6, /* a cache holds 64 to 128 */
    LAST_FEW = 0xf,    /* samples, as a mask of the history */
    LAST_MANY = 0xffffff,
};

static enum roaming_class class_after(enum roaming_class class, uint32_t history)
{
    uint32_t few = history & LAST_FEW, stays = few ^ LAST_FEW;
    bool all_but_one = !(stays & (stays - 1));
    if (all_but_one || (few && class == ROAMS_MOSTLY))
        return ROAMS_MOSTLY;
    return history & LAST_MANY ? ROAMS_SOMETIMES : ROAMS_NEVER;
}

void mproof_roaming_sample(struct roaming *roaming, const uintptr_t *addresses, int count,
                           uint64_t cache_bytes)
{
    if (!count || cache_bytes >> REGIONS_SHIFT == 0)
        return;
    int shift = 63 - __builtin_clzll(cache_bytes) - REGIONS_SHIFT;
    bool arrives = false;
    for (int i = 0; i < count; i++) {
        uint32_t region = (uint32_t)(addresses[i] >> shift);
        struct region_seen *slot = &roaming->last_seen[mproof_hash_bucket(region, ROAMING_BITS)];
        if (slot->region != region || roaming->arrivals - slot->arrivals >= cache_bytes >> shift) {
            roaming->arrivals++;
            arrives = true;
        }
        slot->region = region;
        slot->arrivals = roaming->arrivals;
    }
    roaming->history = roaming->history << 1 | arrives;
    roaming->class = class_after(roaming->class, roaming->history);
}
