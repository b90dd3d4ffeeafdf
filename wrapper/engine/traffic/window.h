/*
 * When a thread runs its cache model. A window is a series of laps: they warm the model, and the
 * last one measures. The gap to the next is the last window's cost, stretched by how sure the
 * ratios are and by how much of the budget is spent.
 */
#pragma once

#include "wrapper/engine/traffic/ratio.h"

/* All zeros is a window that opens at once. */
struct window {
    bool is_open;
    bool is_warm;      /* the model, when this lap began */
    int64_t opens_at;  /* by the tick counter */
    uint32_t openings; /* the rank's, when it last looked */

    /* Laps go by the cost, which is reckoned from the thread's work and not read off a clock. */
    int64_t probing_ticks, lap_began, lap_ends;
    int64_t delay_ticks;                   /* what it has cost beyond that */
    uint32_t stale_lines, doubtful_misses; /* the model's, when this lap began */

    int64_t worked_ticks, spent_ticks; /* in all, and on windows */
    int64_t usual_cost;
    int64_t doubt;         /* the ratio of the time that windows are worth just now */
    int64_t doubted_ticks; /* the time since the last window, weighted by that */
};

/* The thread has worked for so long, in the engine or natively. */
void mproof_window_pass(struct window *window, int64_t ticks);

/* Some of that work has been measured to take so much longer than it would natively. */
void mproof_window_add_delay(struct window *window, int64_t worked_ticks, int64_t delay_ticks);

/*
 * For a closed window, by three ratios of the latest charges: their error, the bytes of code that
 * was never measured, and those of strata that have long gone without their first window.
 */
void mproof_window_plan(struct window *window, int64_t now, int64_t error, int64_t unmeasured,
                        int64_t overdue);

/*
 * Whether a closed window should open now. A rank's threads wait for each other, and can only see
 * that they share data in windows at the same time. So each also opens when another has.
 */
bool mproof_window_is_due(struct window *window, int64_t now);

void mproof_window_open(struct window *window, const struct cache_model *model);

bool mproof_window_lap_is_over(const struct window *window, const struct cache_model *model);

/* Begins the next lap, or closes the window if this one has measured and no other is wanted. */
void mproof_window_end_lap(struct window *window, const struct cache_model *model,
                           bool wants_another);
