/*
 * Whether a thread stays within a cache's worth of memory, told from a few addresses at each sample
 * of the time. That is far too coarse for a count, but it costs nothing, so it can say at all times
 * which of a routine's prices applies.
 */
#ifndef MPROOF_ROAMING_H
#define MPROOF_ROAMING_H

#include <stdint.h>

enum roaming_class {
    ROAMS_NEVER,
    ROAMS_SOMETIMES,
    ROAMS_MOSTLY,
    ROAMING_CLASSES,
};

enum {
    ROAMING_BITS = 9
};

struct region_seen {
    uint32_t region, arrivals;
};

/* All zeros is a thread that has touched nothing. */
struct roaming {
    enum roaming_class class;
    uint32_t history; /* a bit for each of the last samples: it lay in a region not seen of late */
    uint32_t arrivals;
    struct region_seen last_seen[1 << ROAMING_BITS];
};

void mproof_roaming_sample(struct roaming *roaming, const uintptr_t *addresses, int count,
                           uint64_t cache_bytes);

#endif
