/* The timing of calls, polls, threads and phases, against a clock that the tests drive. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "tests/mpi/driven_rank.h"
#include "wrapper/rank/automatic.h"
#include "wrapper/rank/phases.h"
#include "wrapper/rank/timeline.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static int64_t between(int64_t least, int64_t most)
{
    static unsigned seed = 1;
    return least + rand_r(&seed) % (most - least + 1);
}

static void assert_times(struct mproof_reading reading, int64_t ticks, int64_t mpi, int64_t wait)
{
    assert_int_equal(reading.ticks, ticks);
    assert_int_equal(reading.mpi_ticks, mpi);
    assert_int_equal(reading.wait_ticks, wait);
}

static int64_t outside_mpi(void)
{
    mproof_timing_settle();
    struct mproof_reading total = read_total();
    return total.ticks - total.mpi_ticks;
}

static void share_core(int64_t slice, int64_t absence, int64_t switch_cost)
{
    driven.slice_end = driven.cpu + slice;
    driven.slice = slice;
    driven.absence = absence;
    driven.switch_cost = switch_cost;
}

static void poll_idly(int polls)
{
    while (polls--) {
        poll_for(30, 0);
        run_for(IDLE_GAP - 6);
    }
}

TEST(the_shortest_call_of_a_size_is_its_transfer)
{
    start_rank(false);
    /* Until a short call is seen, the transfer is capped at 20 us a hop, of which there are two. */
    const struct mproof_site *site = call_for(1, 5 * MS, 8);
    assert_times(read_total(), 5 * MS, 5 * MS, 5 * MS - 40 * US);
    run_for(7 * US);
    call_for(1, 2 * US, 8);
    call_for(1, 50 * US, 8);
    call_for(1, 300 * US, 1000000);
    int64_t inside = 5 * MS + 352 * US, wait = 5 * MS - 40 * US + 48 * US;
    assert_times(read_total(), inside + 7 * US, inside, wait);
    assert_int_equal(read_site(site).ticks, inside);
    assert_int_equal(read_site(site).wait_ticks, wait);
}

TEST(a_call_that_has_not_returned_counts_until_now)
{
    start_rank(false);
    run_for(3 * US);
    const struct mproof_site *site = enter_call(1);
    run_for(9 * MS);
    assert_times(read_total(), 9 * MS + 3 * US, 9 * MS, 0);
    assert_int_equal(read_site(site).ticks, 9 * MS);
    assert_int_equal(read_site(site).calls, 1);
}

TEST(a_loop_that_only_polls_is_waiting_and_rarely_reads_the_clock)
{
    start_rank(false);
    int64_t readings = driven.clock_readings;
    poll_idly(99999);
    const struct mproof_site *site = poll_for(30, 0);
    assert_in_range(driven.clock_readings - readings, 1, 100000 / 25);
    assert_int_equal(outside_mpi(), 0);
    int64_t ticks = read_total().ticks;
    assert_times(read_total(), ticks, ticks, ticks);
    assert_int_equal(read_site(site).calls, 100000);
    assert_int_equal(read_site(site).wait_ticks, ticks);
}

TEST(a_slow_poll_is_in_the_record_as_soon_as_it_returns)
{
    start_rank(false);
    const struct mproof_site *site = poll_for(5 * MS, 1 << 20);
    run_for(MS);
    assert_times(read_total(), 6 * MS, 5 * MS, 5 * MS);
    assert_int_equal(read_site(site).ticks, 5 * MS);
}

TEST(with_a_large_transfer_under_way_a_long_poll_is_never_taken_for_work)
{
    start_rank(false);
    for (int i = 0; i < 5000; i++) {
        poll_for(i % 1000 == 999 ? MS : 30, 1 << 20);
        run_for(IDLE_GAP);
    }
    assert_int_equal(outside_mpi(), 0);
}

TEST(sleep_and_long_work_between_polls_are_not_waiting)
{
    start_rank(false);
    poll_idly(2500);
    sleep_for(MS);
    poll_idly(2500);
    run_for(2 * MS);
    poll_idly(2500);
    /* Untimed polls are allowed an eighth more than their usual time, which is at most 12 us. */
    assert_in_range(outside_mpi(), 3 * MS - 3 * US, 3 * MS);
}

TEST(work_that_comes_now_and_then_is_found)
{
    start_rank(false);
    for (int burst = 0; burst < 20000; burst++) {
        poll_idly(100);
        run_for(1500);
    }
    assert_in_range(outside_mpi(), 20000 * 1500 * 0.9, 20000 * 1500);
}

TEST(a_polling_loop_that_loses_its_core_is_still_waiting)
{
    start_rank(false);
    share_core(3 * MS, 3 * MS, 0);
    poll_idly(1000000);
    assert_true(read_total().ticks > 90 * MS);
    assert_int_equal(outside_mpi(), 0);
}

TEST(long_work_between_polls_that_loses_its_core_is_still_work)
{
    start_rank(false);
    share_core(3 * MS, 9 * MS, 0);
    for (int step = 0; step < 100; step++) {
        poll_idly(200);
        run_for(MS);
    }
    assert_in_range(outside_mpi(), read_total().ticks * 0.985, read_total().ticks);
}

/* Polls and work of any length, on a core that is shared in any way. */
TEST(any_steady_loop_is_split_as_its_time_on_the_core_is)
{
    start_rank(false);
    for (int loop = 0; loop < 120; loop++) {
        int64_t poll = between(IDLE_GAP + 5, loop % 2 ? 60 : 1500);
        int64_t work = loop % 3 ? between(10, loop % 5 ? 200 : 1500) : 0;
        int64_t gap = work ? IDLE_GAP + work : between(0, IDLE_GAP);
        int64_t pending = loop % 7 ? 0 : 1 << 20;
        share_core(between(MS, 4 * MS), loop % 4 ? between(200 * US, 12 * MS) : 0,
                   between(0, 10 * US));
        int64_t began = 0, outside = 0;
        /* The first round lets the estimates settle on the new loop. */
        for (int round = 0; round < 2; round++) {
            began = driven.now;
            outside = outside_mpi();
            for (int64_t end = driven.cpu + 8 * MS; driven.cpu < end; run_for(gap))
                poll_for(poll, pending);
        }
        double share = (double)(outside_mpi() - outside) / (double)(driven.now - began);
        assert_float_equal(share, (double)work / (double)(poll + gap), 0.015);
    }
    struct mproof_reading total = read_total();
    assert_int_equal(total.wait_ticks, total.mpi_ticks);
    assert_int_equal(read_site(mproof_timing.polled).ticks, total.mpi_ticks);
}

TEST(marked_phases_hold_their_own_times_without_the_pauses)
{
    start_rank(false);
    run_for(1 * US);
    mproof_phases_begin("outer", true);
    call_for(1, 10 * US, 0);
    mproof_phases_begin("inner", true);
    call_for(1, 100 * US, 0);
    poll_idly(1000);
    mproof_phases_end("inner", true);
    mproof_pcontrol(0, NULL);
    call_for(1, 300 * MS, 0);
    sleep_for(300 * MS);
    mproof_pcontrol(1, NULL);
    run_for(5 * MS);

    int64_t calls, polling = 1000 * (30 + IDLE_GAP - 6);
    int64_t mpi = 110 * US + polling, wait = 90 * US + polling;
    assert_times(read_phase("inner", 0, &calls), mpi - 10 * US, mpi - 10 * US, wait);
    assert_times(read_phase("outer", 0, &calls), mpi + 5 * MS, mpi, wait);
    assert_times(read_total(), mpi + 5 * MS + 1 * US, mpi, wait);
}

static void finish_phases(void)
{
    assert_true(mproof_timeline_take());
    mproof_timeline_end();
    mproof_automatic_finish();
    mproof_timeline_release();
}

static void step(uintptr_t site, int64_t flops, int64_t outside, int64_t inside)
{
    driven.flops += flops;
    run_for(outside);
    collective_for(site, inside);
}

TEST(an_automatic_phase_runs_up_to_the_end_of_its_collective)
{
    start_rank(false);
    for (int i = 0; i < 5; i++) {
        step(11, 3000, 30 * MS, 2 * US);
        step(22, 2000, 10 * MS, 20 * MS);
    }
    run_for(7 * US);
    finish_phases();
    int64_t calls;
    assert_times(read_phase("call", 11, &calls), 150 * MS + 10 * US, 10 * US, 0);
    assert_times(read_phase("call", 22, &calls), 150 * MS, 100 * MS, 100 * MS - 10 * US);
    assert_int_equal(read_phase("call", 22, &calls).counts.of[MPROOF_FLOPS], 10000);
    assert_int_equal(calls, 5);
    assert_times(read_phase("(after the last collective)", 0, &calls), 7 * US, 0, 0);
}

/* The phase that takes longer has fewer FLOPs, so sharing them out by time would be far off. */
static void check_rapid_phases(int64_t tolerance)
{
    driven.counter_cost = 150;
    for (int i = 0; i < 20000; i++) {
        step(11, 30, 60, 50);
        step(22, 10, 600, 50);
    }
    finish_phases();
    int64_t calls, first = read_phase("call", 11, &calls).counts.of[MPROOF_FLOPS];
    assert_in_range(first, 20000 * 30 - tolerance, 20000 * 30 + tolerance);
    assert_int_equal(
        first + read_phase("call", 22, &calls).counts.of[MPROOF_FLOPS] +
            read_phase("(after the last collective)", 0, &calls).counts.of[MPROOF_FLOPS],
        20000 * 40);
}

TEST(rapid_phases_get_the_flops_that_their_samples_had)
{
    start_rank(false);
    check_rapid_phases(1000);
}

TEST(rapid_phases_that_lose_their_core_get_them_too)
{
    start_rank(false);
    share_core(MS, 3 * MS, 5 * US);
    check_rapid_phases(10000);
}

static void wait_while(int64_t *others_cpu, int64_t ticks)
{
    enter_call(1);
    run_for(100 * MS);
    *others_cpu += ticks;
    leave_call(0);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* The threads are real, since the rank asks the kernel how many there are. */
static void start_with_threads(void)
{
    pthread_t worker, of_mpi;
    pthread_create(&worker, NULL, idle, NULL);
    pthread_create(&of_mpi, NULL, idle, NULL);
    start_rank(true);
}

TEST(a_pool_may_spin_for_a_while_after_any_amount_of_work)
{
    start_with_threads();
    driven.pool_spin = 160 * MS;
    run_for(500 * MS);
    driven.workers_cpu += 500 * MS;
    wait_while(&driven.workers_cpu, 100 * MS);
    assert_int_equal(mproof_record->overlap_ns, 0);
    wait_while(&driven.workers_cpu, 100 * MS);
    assert_int_equal(mproof_record->overlap_ns, 100 * MS);
}

TEST(work_of_other_threads_during_a_call_is_noticed)
{
    start_with_threads();
    wait_while(&driven.workers_cpu, 0);
    wait_while(&driven.mpi_thread_cpu, 100 * MS);
    run_for(50 * MS);
    driven.workers_cpu += 50 * MS;
    call_for(1, 100 * MS, 0);
    assert_int_equal(mproof_record->overlap_ns, 0);
    wait_while(&driven.workers_cpu, 60 * MS);
    assert_int_equal(mproof_record->overlap_ns, 60 * MS);
}

static void *call_in_thread(void *ticks)
{
    call_for(2, *(int64_t *)ticks, 0);
    return NULL;
}

static void call_elsewhere(int64_t ticks)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, call_in_thread, &ticks), 0);
    pthread_join(thread, NULL);
}

TEST(threads_add_up_until_one_is_inside_together_with_the_main_one)
{
    start_rank(false);
    call_for(1, 10 * US, 0);
    run_for(MS);
    call_elsewhere(30 * US);
    assert_times(read_total(), MS + 40 * US, 40 * US, 20 * US);
    enter_call(1);
    call_elsewhere(50 * US);
    leave_call(0);
    assert_times(read_total(), MS + 90 * US, 60 * US, 40 * US);
}

/* A process has one rank, so each test gets a process of its own. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shortest_call_of_a_size_is_its_transfer),
        cmocka_unit_test(a_call_that_has_not_returned_counts_until_now),
        cmocka_unit_test(a_loop_that_only_polls_is_waiting_and_rarely_reads_the_clock),
        cmocka_unit_test(a_slow_poll_is_in_the_record_as_soon_as_it_returns),
        cmocka_unit_test(with_a_large_transfer_under_way_a_long_poll_is_never_taken_for_work),
        cmocka_unit_test(sleep_and_long_work_between_polls_are_not_waiting),
        cmocka_unit_test(work_that_comes_now_and_then_is_found),
        cmocka_unit_test(a_polling_loop_that_loses_its_core_is_still_waiting),
        cmocka_unit_test(long_work_between_polls_that_loses_its_core_is_still_work),
        cmocka_unit_test(any_steady_loop_is_split_as_its_time_on_the_core_is),
        cmocka_unit_test(marked_phases_hold_their_own_times_without_the_pauses),
        cmocka_unit_test(an_automatic_phase_runs_up_to_the_end_of_its_collective),
        cmocka_unit_test(rapid_phases_get_the_flops_that_their_samples_had),
        cmocka_unit_test(rapid_phases_that_lose_their_core_get_them_too),
        cmocka_unit_test(a_pool_may_spin_for_a_while_after_any_amount_of_work),
        cmocka_unit_test(work_of_other_threads_during_a_call_is_noticed),
        cmocka_unit_test(threads_add_up_until_one_is_inside_together_with_the_main_one),
    };
    int failures = 0;
    for (size_t i = 0; i < sizeof(tests) / sizeof(*tests); i++) {
        const struct CMUnitTest one[] = {tests[i]};
        int status = -1;
        pid_t child = fork();
        if (!child)
            exit(cmocka_run_group_tests(one, NULL, NULL));
        waitpid(child, &status, 0);
        failures += status != 0;
    }
    return failures;
}
