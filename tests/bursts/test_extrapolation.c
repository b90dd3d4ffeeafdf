/* Made-up programs on a made-up, noisy clock, whose true FLOPs are known. A tick is a nanosecond.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "wrapper/engine/bursts/extrapolation.h"
#include "wrapper/engine/bursts/schedule.h"
#include "wrapper/engine/code_account.h"

enum {
    SEEDS = 40,
    WARM_UP_NS = 200000000,
    TIMER_NS = 4000000,
    POOL_BYTES = 2 << 20,
};

static int64_t counted_runs;
static struct tally the_exit;
static struct repeats repeats;

int64_t *mproof_code_extrapolate(struct fragment **changed, struct tally *tally, int64_t amount)
{
    (void)changed;
    assert_ptr_equal(tally, &the_exit);
    repeats.extrapolated += amount;
    return repeats.deviations;
}

bool mproof_pool_ensure(struct pool *pool, size_t bytes)
{
    pool->backed = pool->size;
    return pool->used + bytes <= pool->size;
}

void mproof_pool_empty(struct pool *pool, size_t keep)
{
    pool->used = keep;
}

struct step {
    int64_t flops, ns;
    int end; /* 1 for a step that ends at another site than most */
    int64_t message_bytes, upkeep_ns;
};

struct run {
    unsigned seed;
    int64_t step, steps, step_ns;
};

static double uniform(struct run *run)
{
    return rand_r(&run->seed) / (RAND_MAX + 1.0);
}

static struct step scaled(const struct run *run, double factor)
{
    return (struct step){(int64_t)(3 * factor * (double)run->step_ns),
                         (int64_t)(factor * (double)run->step_ns) + 100, 0, 0, 0};
}

static double progress(const struct run *run)
{
    return (double)run->step / (double)run->steps;
}

static struct step regular(struct run *run)
{
    struct step step = scaled(run, 1);
    step.end = run->step + 1 == run->steps;
    return step;
}

static struct step with_rare_path(struct run *run)
{
    struct step step = scaled(run, run->step % 50 ? 1 : 3);
    step.end = run->step % 50 == 0;
    return step;
}

static struct step shrinking(struct run *run)
{
    return scaled(run, 3 * pow(1 - progress(run), 2));
}

static struct step scattered(struct run *run)
{
    return scaled(run, 0.7 + 0.6 * uniform(run));
}

static struct step periodic(struct run *run)
{
    return scaled(run, run->step % 10 ? 1 : 1.5);
}

/* The levels of a multigrid cycle on a plane, whose halos go with the root of their points. */
static struct step levels(struct run *run)
{
    double points = 1.0 / (1 << run->step % 7);
    struct step step = scaled(run, 3.5 * points);
    step.message_bytes = (int64_t)(8000 * sqrt(points));
    return step;
}

static struct step scattered_with_unrelated_messages(struct run *run)
{
    struct step step = scattered(run);
    step.message_bytes = (int64_t)pow(1000, 1 + uniform(run));
    return step;
}

static struct step spikes(struct run *run)
{
    return scaled(run, uniform(run) < 0.005 ? 67 : 0.67);
}

/* Steps through much code, most of them far shorter than taking their counts. */
static struct step dear_spikes(struct run *run)
{
    struct step step = scaled(run, run->step % 64 ? 0.27 : 47);
    step.upkeep_ns = 2 * run->step_ns;
    return step;
}

static struct step to_integer(struct run *run)
{
    struct step step = scaled(run, 1);
    step.flops *= progress(run) < 0.6;
    return step;
}

static struct step late_step(struct run *run)
{
    return scaled(run, run->step == run->steps * 9 / 10 ? (double)run->steps / 3 : 0.67);
}

struct outcome {
    double truth, estimate, error, counted_share, delay, stated_delay;
};

static void count(struct block_store *store, int64_t *counts, int64_t *work, int64_t flops,
                  int64_t ns)
{
    work[MPROOF_FLOPS] = flops;
    work[MPROOF_INSTRUCTIONS] = 2 * ns;
    counts[MPROOF_FLOPS] += flops;
    counted_runs += flops;
    store->is_recording = true;
    mproof_block_store_record(store, &the_exit, TALLY_OF_EXIT, flops);
}

static struct outcome simulate(struct step (*program)(struct run *), struct run run)
{
    int64_t counts[MPROOF_METRIC_COUNT] = {0}, work[MPROOF_METRIC_COUNT] = {0};
    struct tally_entry running;
    struct block_store store = {
        .pool = {.start = calloc(1, POOL_BYTES), .size = POOL_BYTES},
        .running_pool = {.start = (char *)&running, .size = sizeof(running)},
        .random = run.seed};
    struct extrapolation all = {.counts = counts, .store = &store, .ticks_per_us = 1000};
    struct site site = {0}, other_end = {0};
    int64_t epoch = (int64_t)(1e18 + 1e12 * uniform(&run)), now = 0, truth = 0, counted_ns = 0;
    int64_t delay = 0;
    double speed = 1;
    counted_runs = 0;
    repeats = (struct repeats){0};
    for (; run.step < run.steps; run.step++) {
        struct step step = program(&run);
        struct kind *kind =
            mproof_kind_find(&all, &site, step.end ? &other_end : &site, step.message_bytes);
        /* The machine changes its speed now and then, and stalls for a millisecond once a second.
         */
        speed = uniform(&run) < 1e-8 * (double)step.ns ? 0.85 + 0.3 * uniform(&run) : speed;
        int64_t ns = (int64_t)((double)step.ns * speed) +
                     (uniform(&run) < 1e-9 * (double)step.ns ? 1000000 : 0);
        int64_t native_ns = TIMER_NS - now % TIMER_NS;
        while (native_ns < ns && !mproof_site_is_outlasted(&all, &site, native_ns))
            native_ns += TIMER_NS;

        if (now < WARM_UP_NS ||
            mproof_site_needs_counting(&site, mproof_schedule_at(epoch + now, now).level)) {
            count(&store, counts, work, step.flops, step.ns);
            counted_ns += ns = ns * 5 / 4;
            kind = mproof_kind_of_counted(&all, kind, work);
            if (run.step)
                delay += mproof_extrapolate_counted(&all, kind, work, ns);
            else
                mproof_extrapolate_first(&all, &site, work, ns);
            mproof_extrapolation_add_upkeep(&all, &site, step.upkeep_ns);
            mproof_block_store_end_interval(&store, run.step ? &kind->blocks : NULL);
        } else if (native_ns < ns) {
            double rest = 1 - (double)native_ns / (double)ns;
            count(&store, counts, work, (int64_t)(rest * (double)step.flops),
                  (int64_t)(rest * (double)step.ns));
            counted_ns += (ns - native_ns) * 5 / 4;
            mproof_extrapolate_partly_counted(&all, kind,
                                              &(struct partly_counted){native_ns,
                                                                       (ns - native_ns) * 5 / 4,
                                                                       work, &store.running});
            mproof_block_store_end_interval(&store, NULL);
        } else if (!mproof_extrapolate_quickly(&all, &site, kind->end, step.message_bytes, ns)) {
            delay += mproof_extrapolate_native(&all, mproof_kind_of_native(&all, kind, ns), ns, ns);
        }
        now += ns;
        truth += step.flops;
    }
    mproof_extrapolation_pay(&all);
    mproof_block_store_pay(&store);
    free(store.pool.start);
    /* The one block has a FLOP a run, so functions must add up to the total. */
    assert_true(fabs(((double)counted_runs + (double)repeats.extrapolated / WHOLE_INTERVAL) /
                         (double)truth -
                     (double)counts[MPROOF_FLOPS] / (double)truth) < 0.01);
    return (struct outcome){(double)truth,
                            (double)counts[MPROOF_FLOPS],
                            (double)counts[MPROOF_FLOPS_ERROR],
                            (double)counted_ns / (double)now,
                            (double)counted_ns / 5,
                            (double)delay};
}

/* Ten seconds in short, middling and long steps. */
static void check(struct step (*program)(struct run *), double tolerance, double most_counted)
{
    int covered = 0, runs = 0;
    for (int64_t step_ns = 100000; step_ns <= 10000000; step_ns *= 10) {
        double worst = 0, counted = 0;
        int seeds = step_ns < 1000000 ? SEEDS / 4 : SEEDS;
        for (int seed = 1; seed <= seeds; seed++, runs++) {
            struct outcome outcome =
                simulate(program, (struct run){seed, 0, 10000000000 / step_ns, step_ns});
            covered += fabs(outcome.estimate - outcome.truth) <= outcome.error;
            worst = fmax(worst, fabs(outcome.estimate / outcome.truth - 1));
            counted += outcome.counted_share / seeds;
        }
        assert_true(worst <= tolerance);
        assert_true(counted <= most_counted);
    }
    assert_true(100 * covered >= 95 * runs);
}

#define PATTERN_TEST(name, program, tolerance, most_counted) \
    static void name(void **state)                           \
    {                                                        \
        (void)state;                                         \
        check(program, tolerance, most_counted);             \
    }

PATTERN_TEST(regular_work_is_exact_and_seldom_counted, regular, 0, 0.1)
PATTERN_TEST(a_rare_path_is_a_kind_of_its_own, with_rare_path, 0.003, 0.45)
PATTERN_TEST(shrinking_work_is_followed, shrinking, 0.005, 0.25)
PATTERN_TEST(scattered_work_is_counted_more, scattered, 0.015, 1)
PATTERN_TEST(a_period_does_not_fool_the_samples, periodic, 0.015, 1)
PATTERN_TEST(levels_are_told_by_their_messages, levels, 0.01, 0.4)
PATTERN_TEST(unrelated_messages_do_no_harm, scattered_with_unrelated_messages, 0.015, 1)
PATTERN_TEST(rare_spikes_are_not_lost, spikes, 0.02, 1)
PATTERN_TEST(spikes_that_are_dear_to_count_go_by_their_time, dear_spikes, 0.02, 0.95)
/* By samples alone. A real thread is taken back as soon as it is found in new code. */
PATTERN_TEST(a_switch_to_integer_code_is_noticed, to_integer, 0.03, 0.3)
PATTERN_TEST(one_long_late_step_is_taken_back, late_step, 0.005, 0.6)

/* In a run of a second, most counted intervals come before any has run natively. */
static void the_engines_delay_is_known_also_for_the_first_intervals(void **state)
{
    (void)state;
    double delay = 0, stated = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct outcome outcome = simulate(regular, (struct run){seed, 0, 1000, 1000000});
        delay += outcome.delay;
        stated += outcome.stated_delay;
    }
    assert_in_range((int)(100 * stated / delay), 75, 110);
}

static void each_level_is_counted_for_its_share_of_the_time(void **state)
{
    (void)state;
    const int64_t start = INT64_C(3) << 59, length = INT64_C(1) << 33;
    for (int64_t elapsed = 1; elapsed < 1e12; elapsed *= 100) {
        int64_t ns_at[ALWAYS_LEVEL + 1] = {0}, counted = 0;
        for (int64_t now = start; now < start + length;) {
            struct schedule schedule = mproof_schedule_at(now, elapsed);
            assert_true(schedule.until_ns > now);
            assert_int_equal(mproof_schedule_at(schedule.until_ns - 1, elapsed).level,
                             schedule.level);
            ns_at[schedule.level] += schedule.until_ns - now;
            now = schedule.until_ns;
        }
        for (int level = 0; level <= ALWAYS_LEVEL; level++)
            assert_int_equal(counted += ns_at[level], length >> (ALWAYS_LEVEL - level));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regular_work_is_exact_and_seldom_counted),
        cmocka_unit_test(a_rare_path_is_a_kind_of_its_own),
        cmocka_unit_test(shrinking_work_is_followed),
        cmocka_unit_test(scattered_work_is_counted_more),
        cmocka_unit_test(a_period_does_not_fool_the_samples),
        cmocka_unit_test(levels_are_told_by_their_messages),
        cmocka_unit_test(unrelated_messages_do_no_harm),
        cmocka_unit_test(rare_spikes_are_not_lost),
        cmocka_unit_test(spikes_that_are_dear_to_count_go_by_their_time),
        cmocka_unit_test(a_switch_to_integer_code_is_noticed),
        cmocka_unit_test(one_long_late_step_is_taken_back),
        cmocka_unit_test(the_engines_delay_is_known_also_for_the_first_intervals),
        cmocka_unit_test(each_level_is_counted_for_its_share_of_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
