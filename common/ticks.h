/* The cheapest clock that all processes of a node share, and its conversion to seconds. */
#pragma once

#include <stdint.h>

#include "common/clock.h"
#include "common/machine.h"

#ifndef MPROOF_MACHINE_TICKS
#define MPROOF_MACHINE_TICKS() mproof_clock_ns(CLOCK_MONOTONIC)
#endif

static inline int64_t mproof_ticks(void)
{
    return (int64_t)MPROOF_MACHINE_TICKS();
}

/* One moment on both clocks. */
struct mproof_instant {
    int64_t ticks, ns;
};

/* Keeps the quickest of a few readings, since the thread may be preempted between the clocks. */
static inline struct mproof_instant mproof_instant_now(void)
{
    struct mproof_instant best = {0, 0};
    int64_t best_width = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        int64_t before = mproof_ticks();
        int64_t ns = mproof_clock_ns(CLOCK_MONOTONIC);
        int64_t width = mproof_ticks() - before;
        if (width < best_width) {
            best = (struct mproof_instant){before + width / 2, ns};
            best_width = width;
        }
    }
    return best;
}

/* The length of a tick, as measured from an earlier moment on this node until now. */
static inline double mproof_seconds_per_tick(struct mproof_instant since)
{
    struct mproof_instant now = mproof_instant_now();
    return 1e-9 * (double)(now.ns - since.ns) / (double)(now.ticks - since.ticks);
}
