/* When a node saves, on a clock that the test drives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "agent/schedule.h"

#define START 100.0
#define TICK 0.125

/* Moves the clock on to the next save, and returns the job's age then, in milliseconds. */
static int next_save_ms(struct mproof_schedule *schedule, struct mproof_schedule_input *input)
{
    while (!mproof_schedule_is_due(schedule, *input))
        input->now += TICK;
    return (int)(1000 * (input->now - START));
}

static void saves_come_at_doubling_intervals_up_to_a_limit(void **state)
{
    (void)state;
    static const int expected_ms[] = {250, 500, 1000, 2000, 4000, 8000, 12000};
    struct mproof_schedule schedule = {0};
    struct mproof_schedule_input input = {.now = START};
    for (size_t i = 0; i < sizeof(expected_ms) / sizeof(*expected_ms); i++)
        assert_int_equal(next_save_ms(&schedule, &input), expected_ms[i]);
}

static void large_jobs_and_costly_saves_come_less_often(void **state)
{
    (void)state;
    struct mproof_schedule schedule = {.world_size = 20000};
    struct mproof_schedule_input input = {.now = START, .save_cpu_seconds = {0.25, 2}};
    assert_int_equal(next_save_ms(&schedule, &input), 250);
    assert_int_equal(next_save_ms(&schedule, &input), 250 + 48000 + 10000);
    assert_int_equal(next_save_ms(&schedule, &input), 58250 + 98000 + 10000);
}

static void a_hung_job_is_saved_once_whatever_that_costs(void **state)
{
    (void)state;
    struct mproof_schedule schedule = {0};
    struct mproof_schedule_input input = {
        .now = START, .save_cpu_seconds = {0.25, 2}, .all_in_mpi = true, .mpi_clocks = 1};
    assert_int_equal(next_save_ms(&schedule, &input), 250);
    assert_int_equal(next_save_ms(&schedule, &input), 1000);
    assert_int_equal(next_save_ms(&schedule, &input), 99000);
}

static void an_urgent_save_follows_the_one_under_way(void **state)
{
    (void)state;
    struct mproof_schedule schedule = {0};
    struct mproof_schedule_input input = {.now = START, .is_saving = true, .is_urgent = true};
    assert_false(mproof_schedule_is_due(&schedule, input));
    assert_true(mproof_schedule_is_due(&schedule, (struct mproof_schedule_input){.now = START}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saves_come_at_doubling_intervals_up_to_a_limit),
        cmocka_unit_test(large_jobs_and_costly_saves_come_less_often),
        cmocka_unit_test(a_hung_job_is_saved_once_whatever_that_costs),
        cmocka_unit_test(an_urgent_save_follows_the_one_under_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
