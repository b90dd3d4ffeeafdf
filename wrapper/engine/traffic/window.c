/* The schedule of windows. */
#include "wrapper/engine/traffic/window.h"

#include "wrapper/engine/engine.h"

enum {
    /* The budget is the geometric mean of this and the run: 3.2% of 5 s, and 1.3% of 30 s. */
    BUDGET_US = 5000,
    SHORT_RUN_US = 5000000, /* code that was never measured may draw on the budget of such a run */
    LEAST_PARTS = 400,      /* windows take one part in so many, even without a budget */
    OVERDUE_PARTS = 8,      /* or in so many, while all the code that runs is overdue for one */
    DRIFT_PARTS = 5,  /* a program may change at any time, so no ratio counts as surer than this */
    ENGINE_PARTS = 5, /* a window keeps the thread in the engine, which slows it by a fifth */

    SHORTEST_LAP_US = 500,  /* a few periodic calls, since only those can end a lap */
    LONGEST_LAP_US = 30000, /* so that a short run can pay for a few windows, however dear */
};

static _Atomic uint32_t all_openings;

void mproof_window_pass(struct window *window, int64_t ticks)
{
    window->worked_ticks += ticks;
    if (window->is_open)
        window->probing_ticks += ticks / ENGINE_PARTS;
    else
        window->doubted_ticks += mproof_at_ratio(ticks, window->doubt);
}

void mproof_window_add_delay(struct window *window, int64_t worked_ticks, int64_t delay_ticks)
{
    if (window->is_open)
        window->delay_ticks += MPROOF_MAX(delay_ticks - worked_ticks / ENGINE_PARTS, 0);
}

static int64_t budget(int64_t run_ticks)
{
    return mproof_square_root(run_ticks) * mproof_square_root(mproof_us_to_ticks(BUDGET_US));
}

void mproof_window_plan(struct window *window, int64_t now, int64_t error, int64_t unmeasured,
                        int64_t overdue)
{
    /* The share of the time that windows are worth. The samples needed go by an error's square. */
    error = MPROOF_MAX(MPROOF_MIN(error, WHOLE), WHOLE / DRIFT_PARTS);
    int64_t advance = mproof_at_ratio(mproof_us_to_ticks(SHORT_RUN_US), unmeasured);
    int64_t all = budget(MPROOF_MAX(window->worked_ticks, advance));
    int64_t left = MPROOF_MAX(all - window->spent_ticks, 0);
    int64_t root = mproof_at_ratio(error, mproof_ratio_of(left, all));
    int64_t least =
        MPROOF_MAX(mproof_at_ratio(overdue, overdue) / OVERDUE_PARTS, WHOLE / LEAST_PARTS);
    window->doubt = MPROOF_MAX(mproof_at_ratio(root, root), least);

    int64_t spacing = mproof_engine.ticks_per_ms;
    while (mproof_at_ratio(spacing, window->doubt) < window->usual_cost)
        spacing *= 2;
    /* The wall clock goes on while the thread waits, so half of the gap must be its own work. */
    int64_t owed = window->usual_cost / 2 - window->doubted_ticks;
    now += mproof_ratio_of(MPROOF_MAX(owed, 0), window->doubt);
    window->opens_at = mproof_next_shared_moment(now, spacing);
}

bool mproof_window_is_due(struct window *window, int64_t now)
{
    bool follows = window->openings != all_openings && mproof_engine.busy_threads > 1 &&
                   window->spent_ticks < budget(window->worked_ticks);
    window->openings = all_openings;
    if (follows)
        window->opens_at = now;
    else if (now >= window->opens_at)
        all_openings++;
    return now >= window->opens_at;
}

static void begin_lap(struct window *window, const struct cache_model *model, bool is_warm)
{
    int64_t so_far = window->probing_ticks, longest = mproof_us_to_ticks(LONGEST_LAP_US);
    int64_t ticks =
        is_warm ? MPROOF_MIN(so_far, longest) : MPROOF_MIN(so_far / 2, longest - so_far);
    window->lap_began = so_far;
    window->lap_ends = so_far + MPROOF_MAX(ticks, mproof_us_to_ticks(SHORTEST_LAP_US));
    window->stale_lines = mproof_cache_model_stale_lines(model);
    window->doubtful_misses = model->doubtful_misses;
    window->is_warm = is_warm;
}

void mproof_window_open(struct window *window, const struct cache_model *model)
{
    window->is_open = true;
    begin_lap(window, model, false);
}

bool mproof_window_lap_is_over(const struct window *window, const struct cache_model *model)
{
    return window->probing_ticks >= window->lap_ends ||
           (window->stale_lines && !mproof_cache_model_stale_lines(model));
}

/*
 * Warming goes on if the model can turn over in time at this lap's rate. Failing that, it goes on
 * while there are doubtful misses, until the whole window would cost what is left of the budget.
 */
static bool needs_warming(const struct window *window, const struct cache_model *model)
{
    int64_t stale_lines = mproof_cache_model_stale_lines(model);
    int64_t filled = window->stale_lines - stale_lines;
    int64_t ticks_left = mproof_us_to_ticks(LONGEST_LAP_US) - window->probing_ticks;
    bool has_grown = filled < 0;
    if (ticks_left <= 0)
        return false;
    return has_grown ||
           (window->probing_ticks - window->lap_began) * stale_lines < filled * ticks_left ||
           (model->doubtful_misses != window->doubtful_misses &&
            3 * window->probing_ticks < budget(window->worked_ticks) - window->spent_ticks);
}

void mproof_window_end_lap(struct window *window, const struct cache_model *model,
                           bool wants_another)
{
    bool is_warm = !needs_warming(window, model);
    if (!window->is_warm || !is_warm ||
        (wants_another && window->probing_ticks < mproof_us_to_ticks(LONGEST_LAP_US))) {
        begin_lap(window, model, is_warm || !mproof_cache_model_stale_lines(model));
        return;
    }
    int64_t cost = window->probing_ticks + window->delay_ticks;
    *window = (struct window){
        .opens_at = INT64_MAX,
        .openings = all_openings,
        .spent_ticks = window->spent_ticks + cost,
        .worked_ticks = window->worked_ticks,
        .usual_cost = (window->usual_cost + cost) / 2,
    };
}
