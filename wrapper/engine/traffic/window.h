/*
 * When a thread runs its cache model. A window first warms the model, until that has turned over
 * once or has stopped missing, and then measures. So it lasts a few milliseconds in code that
 * streams or fits in cache, and much longer in code that misses rarely; the gaps are stretched to
 * match, which holds the cost to a fixed share of the run.
 */
#ifndef MPROOF_WINDOW_H
#define MPROOF_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#include "wrapper/engine/traffic/roaming.h"

enum stage {
    STAGE_WARMING,
    STAGE_MEASURING,
    STAGE_CLOSED,
};

struct window {
    enum stage stage;
    bool is_regular;    /* not opened for new code */
    bool was_surprised; /* the last one, by its misses in all, which can just move between traces */
    bool began_too_soon;                        /* to measure: it has gone back to warming */
    uint32_t number;                            /* of those that have closed */
    enum roaming_class roaming, opened_roaming; /* since the last tick, and when it opened */
    uint8_t dear_windows[ROAMING_CLASSES];      /* lately, of those opened in each class */

    /* The pricing adds to these. */
    int64_t bytes;          /* loaded and stored in this gap or stage */
    int64_t tick_bytes;     /* the same since the last tick */
    int64_t novel_bytes;    /* the part of that by unsettled traces that are new to this window */
    int64_t wanted_bytes;   /* since the last window, by unsettled traces that this has not seen */
    int64_t largest_wanted; /* the most of that by one trace that is worth an overdraft */
    int64_t misses;         /* sampled, since this stage's last check */
    int64_t foreseen_bytes; /* that the prices would have had it miss */
    int64_t cost_ticks;     /* of this window */
    bool has_overdue_price;

    /* Times are in the thread's active ticks, but for the moments to open. */
    int64_t opened, stage_began, next_check, warming_began, warming_ticks, last_tick;
    int64_t checked_cost, warming_misses, gap_bytes, gap_ticks;
    int64_t opens_at, may_open_at; /* the second if there is code without a price */

    int64_t credit_ticks;
    uint8_t contexts_seen[(UINT16_MAX + 1) / 8];
};

void mproof_window_init(struct window *window);

/* A price has been used for so many bytes since a window saw it, and so many before. True if that
 * calls for a window. */
bool mproof_window_note_charge(struct window *window, int64_t since, int64_t before);

/* Moves to the stage that is due. `capacity` is the model's, in sampled lines. */
void mproof_window_tick(struct window *window, int64_t now, int64_t active_ticks,
                        uint32_t capacity);

#endif
