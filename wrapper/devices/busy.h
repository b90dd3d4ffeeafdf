/* Adds up the time in which a device runs anything. Commands may overlap, and come out of order. */
#pragma once

#include <stdint.h>

enum {
    MPROOF_BUSY_SPANS = 256
};

/* All zeros is a device that has run nothing. It remembers the latest spans, apart and in order. */
struct mproof_busy {
    struct mproof_busy_span {
        int64_t start, end;
    } spans[MPROOF_BUSY_SPANS + 1];
    int count;
    int64_t forgotten_until;
};

/* Returns how much of this time is new. Time before the spans that it remembers is not. */
int64_t mproof_busy_add(struct mproof_busy *busy, int64_t start, int64_t end);
