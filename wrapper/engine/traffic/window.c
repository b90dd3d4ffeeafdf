/* The schedule of windows. */
#include "wrapper/engine/traffic/window.h"

#include <stdlib.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/system.h"

enum {
    /* Regular windows may cost one part in this many of the run, and all windows in the next. */
    REGULAR_SHARE = 100,
    TOTAL_SHARE = 50,
    FIRST_CREDIT_US = 60000,
    OVERDRAFT_US = 400000, /* for new phases, and for doubts that weigh much */
    CHEAP_WINDOW_US = 5000,
    MOST_DEAR_WINDOWS = 8,
    GROWTH_IN_DEBT = 3,
    DEAREST_TURNOVER_US = 60000,

    SHORTEST_STAGE_US = 600,
    LONGEST_WARMING_US = 200000,
    LONGEST_MEASURING_US = 100000,
    LONGEST_WINDOW_US = 600000,
    SHORTEST_GAP_MS = 16,
    OVERDUE_GAP_US = 60000,
    /* Gaps double while the prices are right to one part in so many. */
    CONFIRMED_RATIO = 25,

    /* One price weighs much with so many bytes, and one part in so many of the gap's on top. */
    WEIGHTY_BYTES = 16 << 20,
    WEIGHTY_RATIO = 10,
    WANTED_RATIO = 200, /* of the bytes accessed to the unpriced ones that are worth a window */
};

void mproof_window_init(struct window *window)
{
    window->stage = STAGE_CLOSED;
    window->credit_ticks = mproof_us_to_ticks(FIRST_CREDIT_US);
    window->opens_at = window->may_open_at = INT64_MAX;
}

/*
 * A moment at least `gap_ticks` away, from a grid of wall-clock times whose spacing is a power of
 * two. So all ranks open their windows together, and no collective waits for one rank after
 * another. The jitter, the same everywhere, keeps the grid out of step with periodic programs.
 */
static int64_t moment_on_grid(int64_t now, int64_t gap_ticks)
{
    const int64_t ms = mproof_engine.ticks_per_ms;
    int64_t spacing = SHORTEST_GAP_MS;
    while (spacing * ms < gap_ticks)
        spacing *= 2;
    int64_t point =
        ((now - mproof_engine.epoch_ticks) / ms + spacing / 2) / spacing * spacing + spacing;
    int64_t jitter =
        (int64_t)(mproof_hash_word(point) % (uint64_t)MPROOF_MIN(point & -point, 256) / 2);
    return mproof_engine.epoch_ticks + (point + jitter) * ms;
}

/* The measured cost is noisy and misses what probes do to the processor's caches. */
static int64_t cost_so_far(const struct window *window)
{
    int64_t open_ticks = window->stage == STAGE_CLOSED ? 0 : window->last_tick - window->opened;
    return MPROOF_MAX(window->cost_ticks, open_ticks / 5);
}

static bool can_overdraw(const struct window *window)
{
    return window->credit_ticks - cost_so_far(window) > -mproof_us_to_ticks(OVERDRAFT_US);
}

static bool enters_new_phase(struct window *window)
{
    uint32_t context = mproof_engine.context;
    uint8_t *seen = &window->contexts_seen[context / 8], bit = 1 << context % 8;
    if (!mproof_engine.context_is_marked || *seen & bit || !window->tick_bytes)
        return false;
    *seen |= bit;
    return can_overdraw(window);
}

static void begin_stage(struct window *window, enum stage stage, int64_t active_ticks)
{
    window->stage = stage;
    window->checked_cost = cost_so_far(window);
    window->stage_began = active_ticks;
    window->next_check = active_ticks + mproof_us_to_ticks(SHORTEST_STAGE_US);
    window->misses = window->foreseen_bytes = window->bytes = 0;
}

static void begin_warming(struct window *window, int64_t active_ticks)
{
    window->warming_began = active_ticks;
    window->warming_misses = 0;
    begin_stage(window, STAGE_WARMING, active_ticks);
}

static bool weighs_much(const struct window *window, int64_t bytes)
{
    return bytes > WEIGHTY_BYTES + window->bytes / WEIGHTY_RATIO;
}

/*
 * A price is looked at again each time its use has grown by half, so that no error outweighs what
 * has been checked. Where windows have turned out dear, or the credit is spent, steps are longer.
 */
bool mproof_window_note_charge(struct window *window, int64_t since, int64_t before)
{
    int dear = window->dear_windows[window->roaming];
    bool is_overdue = window->stage == STAGE_CLOSED && weighs_much(window, since) &&
                      (window->credit_ticks > 0
                           ? 2 * since >> 2 * dear > before
                           : !dear && since > GROWTH_IN_DEBT * before && can_overdraw(window));
    window->has_overdue_price |= is_overdue;
    return is_overdue;
}

/* A window that only this rank opens delays all the others, so later ones wait for the grid. */
static bool may_hurry(const struct window *window)
{
    return window->credit_ticks > mproof_us_to_ticks(FIRST_CREDIT_US) / 2;
}

static bool has_unpriced_code(struct window *window, int64_t now)
{
    bool may_open = now >= window->may_open_at || may_hurry(window);
    if (may_open && window->wanted_bytes * WANTED_RATIO > window->bytes)
        return true;
    if (now >= window->may_open_at)
        window->may_open_at = INT64_MAX;
    return weighs_much(window, window->largest_wanted) && can_overdraw(window);
}

static void open_if_due(struct window *window, int64_t now, int64_t active_ticks)
{
    bool has_news = enters_new_phase(window) || has_unpriced_code(window, now);
    if (window->has_overdue_price) {
        int64_t soon =
            may_hurry(window) ? now : moment_on_grid(now, mproof_us_to_ticks(OVERDUE_GAP_US));
        window->opens_at = MPROOF_MIN(window->opens_at, soon);
    }
    window->is_regular = now >= MPROOF_MIN(window->opens_at, window->may_open_at);
    if (!has_news && !window->is_regular)
        return;
    window->opened_roaming = window->roaming;
    window->gap_bytes = window->bytes;
    window->gap_ticks = active_ticks - window->stage_began;
    window->opened = active_ticks;
    begin_warming(window, active_ticks);
}

/* Code that prices say will miss is not taken to have stopped before it has had its chance. */
static int64_t misses_due(const struct window *window)
{
    return MPROOF_MAX(window->misses, window->foreseen_bytes / SAMPLE_BYTES);
}

/* At the rate since the last check, turning the model over would cost more than it is worth. */
static bool is_quiet(const struct window *window, uint32_t capacity)
{
    return misses_due(window) * mproof_us_to_ticks(DEAREST_TURNOVER_US) <
           (cost_so_far(window) - window->checked_cost) * capacity;
}

/* Misses after a lull, before the model has turned over, may be first touches of data that fits. */
static bool was_only_a_lull(const struct window *window, int64_t active_ticks, uint32_t capacity)
{
    return !is_quiet(window, capacity) && window->warming_misses + window->misses < capacity &&
           active_ticks - window->opened < mproof_us_to_ticks(LONGEST_MEASURING_US);
}

static bool is_warm(struct window *window, int64_t active_ticks, uint32_t capacity)
{
    int64_t elapsed = active_ticks - window->warming_began;
    bool is_over = window->warming_misses + misses_due(window) >= capacity ||
                   elapsed > mproof_us_to_ticks(LONGEST_WARMING_US);
    if (!is_over && active_ticks < window->next_check)
        return false;
    is_over |= is_quiet(window, capacity);
    window->warming_misses += misses_due(window);
    window->misses = window->foreseen_bytes = 0;
    window->checked_cost = cost_so_far(window);
    window->next_check = active_ticks + elapsed / 2;
    return is_over;
}

static bool has_measured(const struct window *window, int64_t active_ticks)
{
    int64_t elapsed = active_ticks - window->stage_began;
    int64_t enough =
        MPROOF_MIN(2 * window->warming_ticks, mproof_us_to_ticks(LONGEST_MEASURING_US));
    if (elapsed < MPROOF_MAX(enough, mproof_us_to_ticks(SHORTEST_STAGE_US)))
        return false;
    /* Code that ran in the gap and has no price may well come round again, in as long a time. */
    return window->wanted_bytes * WANTED_RATIO <= window->gap_bytes ||
           cost_so_far(window) > window->credit_ticks ||
           elapsed > MPROOF_MIN(window->gap_ticks, mproof_us_to_ticks(LONGEST_WARMING_US));
}

static void close_window(struct window *window, int64_t now, int64_t active_ticks)
{
    int64_t cost = cost_so_far(window);
    window->credit_ticks -= cost;
    int64_t surprise = llabs(window->misses - window->foreseen_bytes / SAMPLE_BYTES);
    bool confirmed = surprise * CONFIRMED_RATIO <= window->misses;
    window->opens_at = moment_on_grid(now, cost * REGULAR_SHARE * (confirmed ? 2 : 1) * 3 / 4);
    window->may_open_at = moment_on_grid(now, cost * TOTAL_SHARE * 3 / 4);
    window->was_surprised = surprise * 2 > window->misses;
    uint8_t *dear = &window->dear_windows[window->opened_roaming];
    *dear = cost < mproof_us_to_ticks(CHEAP_WINDOW_US) ? *dear / 2
                                                       : MPROOF_MIN(*dear + 1, MOST_DEAR_WINDOWS);
    window->cost_ticks = window->wanted_bytes = window->largest_wanted = 0;
    window->number++;
    begin_stage(window, STAGE_CLOSED, active_ticks);
}

static void move_on(struct window *window, int64_t now, int64_t active_ticks, uint32_t capacity)
{
    bool has_time = active_ticks - window->opened < mproof_us_to_ticks(LONGEST_WINDOW_US);
    bool novel =
        window->novel_bytes * 2 > window->tick_bytes && cost_so_far(window) < window->credit_ticks;
    /* What new code misses while it loads its data says nothing about the rest of its run. */
    if (enters_new_phase(window) || (novel && has_time && window->stage == STAGE_MEASURING)) {
        begin_warming(window, active_ticks);
    } else if (window->stage == STAGE_MEASURING) {
        if (!has_measured(window, active_ticks))
            return;
        window->began_too_soon = was_only_a_lull(window, active_ticks, capacity);
        window->warming_misses += misses_due(window);
        if (window->began_too_soon)
            begin_stage(window, STAGE_WARMING, active_ticks);
        else
            close_window(window, now, active_ticks);
    } else if (is_warm(window, active_ticks, capacity)) {
        window->warming_ticks = active_ticks - window->warming_began;
        begin_stage(window, STAGE_MEASURING, active_ticks);
    }
}

void mproof_window_tick(struct window *window, int64_t now, int64_t active_ticks, uint32_t capacity)
{
    window->credit_ticks += (active_ticks - window->last_tick) / TOTAL_SHARE;
    window->last_tick = active_ticks;
    if (mproof_engine.model == MODEL_ALWAYS)
        window->stage = STAGE_MEASURING;
    else if (window->stage == STAGE_CLOSED)
        open_if_due(window, now, active_ticks);
    else
        move_on(window, now, active_ticks, capacity);
    window->tick_bytes = window->novel_bytes = 0;
    window->has_overdue_price = false;
}
