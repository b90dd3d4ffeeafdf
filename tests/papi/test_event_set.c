/* The event set's arithmetic, on scripted readings in place of descriptors. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "counters/event_set.h"

static const uint64_t MS = 1000000;
static struct mproof_event_sample reading;

bool mproof_descriptor_open(const struct mproof_event *event, struct mproof_event_target target,
                            struct mproof_descriptor *out)
{
    (void)event, (void)target, (void)out;
    return true;
}

bool mproof_descriptor_open_member(const struct mproof_descriptor *leader,
                                   const struct mproof_event *event,
                                   struct mproof_event_target target, struct mproof_descriptor *out)
{
    (void)leader, (void)event, (void)target, (void)out;
    return false;
}

void mproof_descriptor_enable(struct mproof_descriptor descriptor)
{
    (void)descriptor;
}

void mproof_descriptor_close(struct mproof_descriptor descriptor)
{
    (void)descriptor;
}

bool mproof_descriptor_read(struct mproof_descriptor descriptor, uint32_t group_size,
                            struct mproof_event_sample *samples)
{
    (void)descriptor, (void)group_size;
    *samples = reading;
    return true;
}

static struct mproof_event_set flop_set(int64_t weight)
{
    struct mproof_event_set set = {0};
    struct mproof_event event = {.weight = weight, .adds = MPROOF_METRIC_BIT(MPROOF_FLOPS)};
    reading = (struct mproof_event_sample){0};
    assert_true(mproof_event_set_add(&set, &event, (struct mproof_event_target){0, -1}));
    return set;
}

/* The event has a counter in two of every three turns of 4 ms. */
static void run_multiplexed(uint64_t microseconds, uint64_t per_microsecond)
{
    while (microseconds--) {
        if (reading.enabled_ns / (4 * MS) % 3) {
            reading.running_ns += 1000;
            reading.count += per_microsecond;
        }
        reading.enabled_ns += 1000;
    }
}

static void phases_far_shorter_than_a_turn_come_out_right_on_average(void **state)
{
    (void)state;
    struct mproof_event_set set = flop_set(4);
    const uint64_t rates[2] = {1000, 10};
    int64_t expected[2] = {0}, counted[2] = {0};
    unsigned seed = 1;
    for (int step = 0; step < 20000; step++) {
        uint64_t microseconds = 50 + (uint64_t)rand_r(&seed) % 300;
        int64_t before = set.totals.of[MPROOF_FLOPS];
        run_multiplexed(microseconds, rates[step % 2]);
        assert_true(mproof_event_set_read(&set));
        expected[step % 2] += (int64_t)(4 * microseconds * rates[step % 2]);
        counted[step % 2] += set.totals.of[MPROOF_FLOPS] - before;
    }
    for (int phase = 0; phase < 2; phase++)
        assert_in_range(counted[phase], expected[phase] * 99 / 100, expected[phase] * 101 / 100);
    assert_true(mproof_event_set_is_multiplexed(&set));
    mproof_event_set_close(&set);
}

static void sharing_that_begins_late_does_not_rescale_what_was_exact(void **state)
{
    (void)state;
    struct mproof_event_set set = flop_set(1);
    for (int step = 1; step <= 240; step++) {
        reading = (struct mproof_event_sample){(uint64_t)step * 50000, step * (50 * MS),
                                               step * (50 * MS)};
        assert_true(mproof_event_set_read(&set));
    }
    assert_int_equal(set.totals.of[MPROOF_FLOPS], 12000000);
    assert_false(mproof_event_set_is_multiplexed(&set));
    for (int step = 0; step < 120; step++) {
        run_multiplexed(50000, 1);
        assert_true(mproof_event_set_read(&set));
    }
    assert_in_range(set.totals.of[MPROOF_FLOPS], 17900000, 18100000);
    mproof_event_set_close(&set);
}

static void a_week_between_readings_does_not_overflow(void **state)
{
    (void)state;
    struct mproof_event_set set = flop_set(16);
    uint64_t week_ns = MS * 1000 * 3600 * 24 * 7;
    reading = (struct mproof_event_sample){3 * week_ns, week_ns, week_ns / 2};
    assert_true(mproof_event_set_read(&set));
    assert_int_equal(set.totals.of[MPROOF_FLOPS], week_ns * 6 * 16);
    mproof_event_set_close(&set);
}

static void an_event_that_never_ran_is_a_fault_even_in_a_short_run(void **state)
{
    (void)state;
    struct mproof_event_set set = flop_set(1);
    reading.enabled_ns = 2 * MS;
    assert_true(mproof_event_set_read(&set));
    assert_false(mproof_event_set_read_last(&set));
    mproof_event_set_close(&set);
}

static void a_thread_that_was_counted_twice_is_taken_back(void **state)
{
    (void)state;
    struct mproof_event_set set = flop_set(1);
    for (const uint64_t *count = (uint64_t[]){1000, 1900, 1010, 0}; *count; count++) {
        reading.count = *count;
        assert_true(mproof_event_set_read(&set));
    }
    assert_int_equal(set.totals.of[MPROOF_FLOPS], 1010);
    mproof_event_set_close(&set);
}

static void a_slight_fall_is_a_fault_once_it_undoes_older_counts(void **state)
{
    (void)state;
    struct mproof_event_set set = flop_set(1);
    for (uint64_t step = 1; step <= 100; step++) {
        reading = (struct mproof_event_sample){1000 * step, 100 * MS * step, 100 * MS * step};
        assert_true(mproof_event_set_read(&set));
    }
    reading.count = 90000;
    assert_false(mproof_event_set_read(&set));
    mproof_event_set_close(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_far_shorter_than_a_turn_come_out_right_on_average),
        cmocka_unit_test(sharing_that_begins_late_does_not_rescale_what_was_exact),
        cmocka_unit_test(a_thread_that_was_counted_twice_is_taken_back),
        cmocka_unit_test(a_slight_fall_is_a_fault_once_it_undoes_older_counts),
        cmocka_unit_test(a_week_between_readings_does_not_overflow),
        cmocka_unit_test(an_event_that_never_ran_is_a_fault_even_in_a_short_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
