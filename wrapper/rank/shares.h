/* Shares one reading of the counters among the automatic phases that have run since the last. */
#ifndef MPROOF_SHARES_H
#define MPROOF_SHARES_H

#include "common/metrics.h"

/* One phase's claim. */
struct mproof_share {
    struct mproof_counts *counts; /* where it is paid */
    int64_t stretches, ticks;     /* since the last reading; the ticks are those outside MPI */
    struct mproof_share *next;
    int64_t samples; /* brief stretches that had a reading to themselves */
    struct mproof_counts sampled;
};

struct mproof_unread {
    struct mproof_share *first, *latest;
    int64_t ticks;
    int64_t estimated_flops; /* that have been paid by estimate */
};

static inline void mproof_shares_add(struct mproof_unread *unread, struct mproof_share *share,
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

/* Pays out exactly what brings `paid` up to `total`. A stretch is brief below `brief_ticks`. */
void mproof_shares_pay(struct mproof_unread *unread, struct mproof_counts *paid,
                       const struct mproof_counts *total, int64_t brief_ticks);

#endif
