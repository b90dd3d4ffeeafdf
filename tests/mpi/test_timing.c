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
#include "wrapper/rank/phases.h"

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

enum {
    IDLE_GAP = 16 /* the way from one wrapper to the next */
};

static void poll_idly(int polls)
{
    while (polls--) {
        poll_for(30, 0);
        spend(MPROOF_IS_IN_MPI, IDLE_GAP);
    }
}

TEST(the_shortest_call_of_a_size_is_its_transfer)
{
    start_rank();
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
    start_rank();
    run_for(3 * US);
    const struct mproof_site *site = enter_call(1);
    run_for(9 * MS);
    assert_times(read_total(), 9 * MS + 3 * US, 9 * MS, 0);
    assert_int_equal(read_site(site).ticks, 9 * MS);
    assert_int_equal(read_site(site).calls, 1);
}

TEST(a_loop_that_only_polls_is_waiting_and_rarely_reads_the_clock)
{
    start_rank();
    int64_t readings = driven.clock_readings;
    poll_idly(99999);
    const struct mproof_site *site = poll_for(30, 0);
    assert_in_range(driven.clock_readings - readings, 1, 100000 / 14);
    assert_int_equal(outside_mpi(), 0);
    int64_t ticks = read_total().ticks;
    assert_times(read_total(), ticks, ticks, ticks);
    assert_int_equal(read_site(site).calls, 100000);
    assert_int_equal(read_site(site).wait_ticks, ticks);
}

TEST(a_slow_poll_is_in_the_record_as_soon_as_it_returns)
{
    start_rank();
    const struct mproof_site *site = poll_for(5 * MS, true);
    run_for(MS);
    assert_times(read_total(), 6 * MS, 5 * MS, 5 * MS);
    assert_int_equal(read_site(site).ticks, 5 * MS);
}

TEST(with_a_large_transfer_under_way_a_long_poll_is_never_taken_for_work)
{
    start_rank();
    for (int i = 0; i < 5000; i++) {
        poll_for(i % 1000 == 999 ? MS : 30, true);
        spend(MPROOF_IS_IN_MPI, IDLE_GAP);
    }
    assert_int_equal(outside_mpi(), 0);
}

TEST(between_polls_sleep_is_waiting_and_long_work_is_not)
{
    start_rank();
    poll_idly(2500);
    sleep_for(MS);
    poll_idly(2500);
    run_for(2 * MS);
    sleep_for(3 * MS);
    poll_idly(2500);
    /* Untimed polls are allowed twice their usual time, which is 12 us. */
    assert_in_range(outside_mpi(), 2 * MS - 24 * US, 2 * MS);
}

TEST(a_loop_that_sleeps_or_yields_between_polls_is_waiting)
{
    start_rank();
    for (int i = 0; i < 500; i++) {
        poll_for(100, 0);
        run_for(8 * US); /* in the kernel */
        sleep_for(250 * US);
    }
    poll_for(100, 0);
    assert_in_range(outside_mpi(), 0, read_total().ticks / 100);
    share_core(20 * US, 3 * MS, 5 * US);
    for (int i = 0; i < 200000; i++) {
        poll_for(100, 0);
        spend(MPROOF_SPINS, 400);
    }
    assert_in_range(outside_mpi(), 0, read_total().ticks / 50);
}

TEST(a_loop_that_backs_off_between_polls_is_waiting_until_it_gets_work)
{
    start_rank();
    for (int i = 0; i < 5000; i++) {
        poll_for(100, 0);
        spend(MPROOF_SPINS, 20 * US);
    }
    int64_t outside = outside_mpi();
    assert_in_range(outside, 0, 2 * MS);
    for (int i = 0; i < 1000; i++) {
        poll_for(100, 0);
        run_for(100 * US);
    }
    assert_in_range(outside_mpi() - outside, 96 * MS, 100 * MS);
}

TEST(a_loop_that_polls_and_watches_the_clock_is_waiting)
{
    start_rank();
    for (int i = 0; i < 500000; i++) {
        poll_idly(1);
        spend(MPROOF_READS_CLOCK, 40);
    }
    assert_int_equal(outside_mpi(), 0);
}

TEST(sleep_for_a_disk_or_after_the_last_poll_is_not_waiting)
{
    start_rank();
    poll_for(100, 0);
    sleep_for(MS);
    driven.blocks_written++;
    poll_for(100, 0);
    sleep_for(MS);
    call_for(1, 100, 0);
    assert_in_range(outside_mpi(), 2 * MS - 4 * US, 2 * MS);
}

TEST(work_that_comes_now_and_then_is_found)
{
    start_rank();
    for (int burst = 0; burst < 100000; burst++) {
        poll_idly(100);
        run_for(1500);
    }
    assert_float_equal((double)outside_mpi() / (double)read_total().ticks, 1500. / 6100, 0.04);
}

TEST(a_rank_that_spins_waits_also_while_it_has_no_core)
{
    start_rank();
    share_core(3 * MS, 3 * MS, 0);
    for (int step = 0; step < 8; step++) {
        run_for(20 * MS);
        spend(MPROOF_SPINS, 60 * MS);
    }
    struct mproof_reading total = read_total();
    assert_float_equal((double)total.mpi_ticks / (double)total.ticks, 0.75, 0.02);
    assert_int_equal(total.wait_ticks, total.mpi_ticks);
}

TEST(a_polling_loop_that_loses_its_core_is_still_waiting)
{
    start_rank();
    share_core(3 * MS, 3 * MS, 0);
    driven.sample_cost = 60 * US;
    poll_idly(1000000);
    assert_true(read_total().ticks > 90 * MS);
    assert_int_equal(outside_mpi(), 0);
}

TEST(long_work_between_polls_that_loses_its_core_is_still_work)
{
    start_rank();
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
    start_rank();
    for (int loop = 0; loop < 24; loop++) {
        int64_t poll = between(100, loop % 2 ? 200 : 1500);
        int64_t work = loop % 3 ? between(50, loop % 5 ? 400 : 15000) : 0;
        share_core(between(MS, 4 * MS), loop % 4 ? between(200 * US, 12 * MS) : 0,
                   between(0, 10 * US));
        int64_t began = driven.now, outside = outside_mpi();
        for (int64_t end = driven.cpu + 300 * MS; driven.cpu < end; run_for(work)) {
            poll_for(poll, loop % 7 == 0);
            spend(MPROOF_IS_IN_MPI, IDLE_GAP);
        }
        double share = (double)(outside_mpi() - outside) / (double)(driven.now - began);
        /* Three standard deviations of a share that 300 samples have found. */
        assert_float_equal(share, (double)work / (double)(poll + IDLE_GAP + work),
                           work ? 0.087 : 0.005);
    }
    struct mproof_reading total = read_total();
    assert_int_equal(total.wait_ticks, total.mpi_ticks);
    assert_int_equal(read_site(mproof_timing.polled).ticks, total.mpi_ticks);
}

TEST(marked_phases_hold_their_own_times_without_the_pauses)
{
    start_rank();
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

    int64_t polling = 1000 * (30 + IDLE_GAP);
    int64_t mpi = 110 * US + polling, wait = 90 * US + polling;
    assert_times(read_phase("inner"), mpi - 10 * US, mpi - 10 * US, wait);
    assert_times(read_phase("outer"), mpi + 5 * MS, mpi, wait);
    assert_times(read_total(), mpi + 5 * MS + 1 * US, mpi, wait);
}

struct stint {
    enum mproof_activity activity, now_and_then;
    int samples;
};

static void *take_samples(void *argument)
{
    const struct stint *stint = argument;
    for (int i = 1; i <= stint->samples; i++) {
        driven.now += MS;
        mproof_waiting_sample(i % 4 ? stint->activity : stint->now_and_then, MS);
    }
    return NULL;
}

static void run_elsewhere(struct stint stint)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_samples, &stint), 0);
    pthread_join(thread, NULL);
}

TEST(a_pool_may_spin_for_any_time_after_any_amount_of_work)
{
    start_rank();
    run_elsewhere((struct stint){MPROOF_WORKS, MPROOF_WORKS, 500});
    enter_call(1);
    run_elsewhere((struct stint){MPROOF_AWAITS_TEAM, MPROOF_AWAITS_TEAM, 500});
    run_elsewhere((struct stint){MPROOF_SPINS, MPROOF_WORKS, 500});
    assert_int_equal(mproof_record->overlap_ns, 0);
}

TEST(work_of_other_threads_during_a_call_is_noticed)
{
    start_rank();
    enter_call(1);
    run_elsewhere((struct stint){MPROOF_IS_IN_MPI, MPROOF_IS_IN_MPI, 100});
    assert_int_equal(mproof_record->overlap_ns, 0);
    run_elsewhere((struct stint){MPROOF_WORKS, MPROOF_WORKS, 60});
    assert_int_equal(mproof_record->overlap_ns, 60 * MS);
}

TEST(to_spin_or_sleep_for_ones_own_threads_is_not_to_wait_for_a_rank)
{
    start_rank();
    run_elsewhere((struct stint){MPROOF_WORKS, MPROOF_WORKS, 10});
    spend(MPROOF_SPINS, 10 * MS);
    poll_for(0, false);
    sleep_for(5 * MS);
    poll_for(0, false);
    assert_in_range(read_total().mpi_ticks, 0, 2 * US);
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
    start_rank();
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
        cmocka_unit_test(between_polls_sleep_is_waiting_and_long_work_is_not),
        cmocka_unit_test(a_loop_that_sleeps_or_yields_between_polls_is_waiting),
        cmocka_unit_test(a_loop_that_backs_off_between_polls_is_waiting_until_it_gets_work),
        cmocka_unit_test(a_loop_that_polls_and_watches_the_clock_is_waiting),
        cmocka_unit_test(sleep_for_a_disk_or_after_the_last_poll_is_not_waiting),
        cmocka_unit_test(a_rank_that_spins_waits_also_while_it_has_no_core),
        cmocka_unit_test(to_spin_or_sleep_for_ones_own_threads_is_not_to_wait_for_a_rank),
        cmocka_unit_test(work_that_comes_now_and_then_is_found),
        cmocka_unit_test(a_polling_loop_that_loses_its_core_is_still_waiting),
        cmocka_unit_test(long_work_between_polls_that_loses_its_core_is_still_work),
        cmocka_unit_test(any_steady_loop_is_split_as_its_time_on_the_core_is),
        cmocka_unit_test(marked_phases_hold_their_own_times_without_the_pauses),
        cmocka_unit_test(a_pool_may_spin_for_any_time_after_any_amount_of_work),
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
