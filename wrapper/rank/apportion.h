/* Shares one reading of the counters among the automatic phases that have run since the last. */
#pragma once

#include "common/metrics.h"

/* One phase's part in the next reading. */
struct mproof_share {
    struct mproof_counts *counts; /* the phase's counts, to which that part is added */
    int64_t stretches, ticks;     /* since the last reading; the ticks are those outside MPI */
    struct mproof_share *next;
    int64_t samples; /* brief stretches that had a reading to themselves */
    struct mproof_counts sampled;
};

/* The phases that have run since the last reading. */
struct mproof_unread {
    struct mproof_share *first, *latest;
    int64_t ticks;
    int64_t estimated_flops; /* over the whole run */
};

static inline void mproof_apportion_add(struct mproof_unread *unread, struct mproof_share *share,
                                        int64_t ticks)
{
    if (!share->stretches++) {
        share->next = unread->first;
        unread->first = share;
    }
    share->ticks += ticks;
    unread->ticks += ticks;
    unread->latest = share;
}

/* Hands out exactly what brings `assigned` up to `total`. Brief is below `brief_ticks`. */
void mproof_apportion_reading(struct mproof_unread *unread, struct mproof_counts *assigned,
                              const struct mproof_counts *total, int64_t brief_ticks);
