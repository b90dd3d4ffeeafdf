/* The schedule of windows, on a made-up clock and made-up programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/traffic/window.h"

enum {
    TICKS_PER_MS = 1000,
    TICK_TICKS = 100,
    CAPACITY = 2048,
    RUN_MS = 20000,
    MOST_WINDOWS = 1000
};

struct engine mproof_engine = {.model = MODEL_SAMPLED, .ticks_per_ms = TICKS_PER_MS};

struct schedule {
    int64_t opened[MOST_WINDOWS], open_ticks;
    int count;
};

/* A thread that starts at `start`, misses so many sampled lines a tick, and runs at half speed in
 * windows. */
static struct schedule simulate(int64_t start, int misses, bool always_new_code)
{
    static struct window window;
    window = (struct window){.wanted_bytes = 1 << 20};
    mproof_window_init(&window);
    struct schedule schedule = {.count = 0};
    for (int64_t now = start; now < (int64_t)RUN_MS * TICKS_PER_MS; now += TICK_TICKS) {
        bool was_open = window.stage != STAGE_CLOSED;
        window.bytes += window.tick_bytes = 1 << 20;
        if (was_open) {
            window.misses += misses;
            window.cost_ticks += TICK_TICKS / 2;
            schedule.open_ticks += TICK_TICKS;
        }
        if (always_new_code)
            *(was_open ? &window.novel_bytes : &window.wanted_bytes) += 1 << 20;
        mproof_window_tick(&window, now, now - start, CAPACITY);
        if (!was_open && window.stage != STAGE_CLOSED && schedule.count < MOST_WINDOWS)
            schedule.opened[schedule.count++] = now;
    }
    return schedule;
}

static void ranks_that_started_apart_open_windows_together(void **state)
{
    struct schedule frequent = simulate(0, 400, false), rare = simulate(37700, 20, false);
    assert_true(rare.count > 2 && frequent.count > 4 * rare.count);
    for (int i = 1, at = 0; i < rare.count; i++) {
        while (at < frequent.count && frequent.opened[at] < rare.opened[i])
            at++;
        assert_int_equal(frequent.opened[at], rare.opened[i]);
    }
    (void)state;
}

static void windows_keep_to_their_budget_whatever_the_program_does(void **state)
{
    for (int misses = 0; misses < 1000; misses = 3 * misses + 1) {
        for (int always_new_code = 0; always_new_code < 2; always_new_code++) {
            struct schedule schedule = simulate(0, misses, always_new_code);
            int64_t cost_ms = schedule.open_ticks / 2 / TICKS_PER_MS;
            assert_in_range(cost_ms, RUN_MS / 500, RUN_MS / 25);
        }
    }
    (void)state;
}

static void a_price_is_checked_whenever_its_use_has_grown_by_half(void **state)
{
    static struct window window;
    mproof_window_init(&window);
    int64_t since = 0, before = 0, least_checked = 100;
    for (int64_t now = 0; now < (int64_t)RUN_MS * TICKS_PER_MS; now += TICK_TICKS) {
        if (window.stage == STAGE_CLOSED) {
            window.bytes = since += 1 << 20;
            mproof_window_note_charge(&window, since, before);
        } else {
            window.misses += CAPACITY / 4;
            before += since;
            since = 0;
        }
        if (before > 1 << 30 && 100 * before / (before + since) < least_checked)
            least_checked = 100 * before / (before + since);
        mproof_window_tick(&window, now, now, CAPACITY);
    }
    assert_in_range(least_checked, 66, 90);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_started_apart_open_windows_together),
        cmocka_unit_test(a_price_is_checked_whenever_its_use_has_grown_by_half),
        cmocka_unit_test(windows_keep_to_their_budget_whatever_the_program_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
