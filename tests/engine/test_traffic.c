/*
 * The estimator of traffic on generated streams of addresses and a driven clock, against arithmetic
 * and an exact LRU cache. The threads here call it the way the engine does.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/traffic/traffic.h"

#define MIB (INT64_C(1) << 20)
#define CACHE_BYTES (4 * MIB)
#define SECOND INT64_C(1000000000) /* a tick is a nanosecond */

enum {
    BYTES_A_TICK = 8,
    SAMPLE_TICKS = 50000,
    PERIOD_TICKS = 1000000,
    WINDOW_PERIOD_TICKS = 300000,
    POOL_BYTES = 4 << 20,
    MOST_WINDOWS = 4000,
};

struct engine mproof_engine;

bool mproof_pool_ensure(struct pool *pool, size_t bytes)
{
    return pool->used + bytes <= pool->size;
}

void mproof_pool_empty(struct pool *pool, size_t keep)
{
    memset(pool->start + keep, 0, pool->used - keep);
    pool->used = keep;
}

/* It runs one routine, which only loads. */
struct thread {
    struct traffic traffic;
    struct trace_traffic trace;
    int64_t counts[MPROOF_METRIC_COUNT], revisions[MPROOF_METRIC_COUNT];
    int64_t now, active_ticks, next_period, unflushed_bytes, bytes_to_sample;
    int64_t slowness; /* of its work by the wall clock, as on a busy machine */
    bool is_instrumented;
    int64_t opened[MOST_WINDOWS];
    int windows;
};

static unsigned seed;
static uintptr_t data; /* each test has its own, since threads are never forgotten */

static int reset(void **state)
{
    (void)state;
    mproof_engine = (struct engine){
        .model = MODEL_SAMPLED,
        .ticks_per_ms = SECOND / 1000,
        .node = {.cache_bytes = {32 << 10, 512 << 10, CACHE_BYTES}, .cache_instances = {2, 2, 1}},
    };
    seed = 1;
    data += UINT64_C(1) << 36;
    return 0;
}

static struct thread *new_thread(void)
{
    struct thread *thread = calloc(1, sizeof(*thread));
    thread->traffic.counts = thread->counts;
    thread->traffic.revisions = thread->revisions;
    thread->traffic.ratios.pool = (struct pool){calloc(1, POOL_BYTES), .size = POOL_BYTES};
    thread->trace.probes_per_1024 = 256;
    thread->now = 1000 * SECOND + rand_r(&seed);
    thread->slowness = 1;
    return thread;
}

static void flush(struct thread *thread)
{
    struct use *use = thread->is_instrumented ? &thread->trace.instrumented : &thread->trace.plain;
    use->bytes += thread->unflushed_bytes;
    use->instructions += thread->unflushed_bytes / 2;
    thread->unflushed_bytes = 0;
    mproof_traffic_note_use(&thread->traffic, &thread->trace);
    mproof_traffic_charge(&thread->traffic);
}

static void sample(struct thread *thread, uintptr_t address)
{
    mproof_traffic_sample(&thread->traffic, &thread->trace, &address, 1, thread->is_instrumented,
                          thread->unflushed_bytes);
    int64_t bytes = SAMPLE_TICKS * BYTES_A_TICK / (1 + thread->is_instrumented);
    thread->bytes_to_sample = (bytes / 2 + rand_r(&seed) % bytes) & -LINE_BYTES;
    if (thread->now < thread->next_period)
        return;
    flush(thread);
    bool is_open = mproof_traffic_tick(&thread->traffic, thread->now, thread->active_ticks);
    if (is_open && !thread->is_instrumented && thread->windows < MOST_WINDOWS)
        thread->opened[thread->windows++] = thread->now;
    thread->is_instrumented = is_open;
    thread->next_period = thread->now + (is_open ? WINDOW_PERIOD_TICKS : PERIOD_TICKS);
}

static void sweep(struct thread *thread, uintptr_t start, int64_t length)
{
    for (uintptr_t at = start, end = start + length; at < end;) {
        int64_t bytes = MPROOF_MIN((int64_t)(end - at), thread->bytes_to_sample);
        uint64_t line = at / LINE_BYTES, last = (at += bytes) / LINE_BYTES;
        while (thread->is_instrumented && (line = mproof_next_sampled_line(line, last)) < last)
            mproof_traffic_observe(&thread->traffic, &thread->trace, line++, TOUCH_LOAD);
        int64_t ticks = bytes / BYTES_A_TICK * (1 + thread->is_instrumented);
        thread->active_ticks += ticks;
        thread->now += ticks * thread->slowness;
        thread->unflushed_bytes += bytes;
        if (!(thread->bytes_to_sample -= bytes))
            sample(thread, at);
    }
}

/* Sweeps one array again and again, for so many bytes in all. */
static void cycle(struct thread *thread, uintptr_t start, int64_t length, int64_t bytes)
{
    for (; bytes > 0; bytes -= length)
        sweep(thread, start, MPROOF_MIN(length, bytes));
}

struct figure {
    int64_t bytes, error;
};

/* The bytes read from memory since the last call. */
static struct figure take(struct thread *thread)
{
    flush(thread);
    struct figure figure = {
        thread->counts[MPROOF_DRAM_READ_BYTES] + thread->revisions[MPROOF_DRAM_READ_BYTES],
        thread->counts[MPROOF_DRAM_ERROR_BYTES] + thread->revisions[MPROOF_DRAM_ERROR_BYTES]};
    memset(thread->counts, 0, sizeof(thread->counts));
    memset(thread->revisions, 0, sizeof(thread->revisions));
    return figure;
}

#define assert_near(value, truth, margin) assert_in_range(llabs((value) - (truth)), 0, margin)

static void assert_within(struct figure figure, int64_t truth, int percent)
{
    assert_near(figure.bytes, truth, truth * percent / 100);
    assert_near(figure.bytes, truth, figure.error);
}

static void a_stream_misses_and_data_that_fits_is_loaded_once(void **state)
{
    (void)state;
    for (int model = MODEL_SAMPLED; model <= MODEL_ALWAYS; model++) {
        mproof_engine.model = model;
        struct thread *streaming = new_thread(), *fitting = new_thread();
        cycle(streaming, data, CACHE_BYTES * 3 / 2, 2000 * MIB);
        struct figure stream = take(streaming);
        assert_within(stream, 2000 * MIB, 1);
        assert_in_range(stream.error, 0, 400 * MIB);

        cycle(fitting, data, CACHE_BYTES * 3 / 4, 2000 * MIB);
        assert_near(fitting->counts[MPROOF_L3_BYTES] + fitting->revisions[MPROOF_L3_BYTES],
                    2000 * MIB, 40 * MIB);
        assert_near(take(fitting).bytes, CACHE_BYTES * 3 / 4, MIB);
    }
}

static void one_routine_on_two_kinds_of_data_on_any_machine(void **state)
{
    (void)state;
    for (int run = 0; run < 12; run++) {
        struct thread *thread = new_thread();
        thread->slowness = 1 + run % 4 * 2;
        for (int round = 0; round < 25; round++) {
            cycle(thread, data, MIB / 16, 48 * MIB);
            sweep(thread, data + 16 * MIB, 32 * MIB);
        }
        assert_within(take(thread), 25 * 32 * MIB, 10);
    }
}

static void each_of_many_phases_is_right_or_says_so(void **state)
{
    (void)state;
    for (int has_room = 0; has_room < 2; has_room++) {
        struct thread *thread = new_thread();
        thread->traffic.ratios.pool.size /= has_room ? 1 : 256;
        for (int step = 0; step < 300; step++) {
            mproof_engine.context = step;
            cycle(thread, data + step % 2 * 100 * MIB, step % 2 ? MIB / 8 : 64 * MIB, 64 * MIB);
            struct figure figure = take(thread);
            int64_t truth = step % 2 ? MIB / 8 : 64 * MIB;
            assert_near(figure.bytes, truth, figure.error + MIB / 4);
            if (step > 3)
                assert_near(figure.bytes, truth, 3 * MIB);
        }
    }
}

/* Each row is read fewer times than the last, so the routine always leaves_cache and its ratio
 * drifts. */
static void a_drifting_second_lies_inside_its_error(void **state)
{
    (void)state;
    for (int run = 0; run < 8; run++) {
        struct thread *thread = new_thread();
        const int rows = 6000;
        for (int row = 0; row < rows; row++)
            cycle(thread, data + row * MIB / 4, MIB / 4,
                  MIB / 4 * (1 + 8 * (run % 2 ? row : rows - 1 - row) / rows));
        struct figure figure = take(thread);
        assert_within(figure, rows * MIB / 4, 50);
        assert_in_range(figure.error, 0, figure.bytes);
        const struct trace_traffic *trace = &thread->trace;
        struct figure of_trace = {trace->latest[TRAFFIC_DRAM_READ] +
                                      trace->unpublished[TRAFFIC_DRAM_READ],
                                  trace->latest[UNCERTAINTY] + trace->unpublished[UNCERTAINTY]};
        assert_within(of_trace, rows * MIB / 4, 50);
    }
}

static void data_near_the_size_of_the_cache_lies_inside_its_error(void **state)
{
    (void)state;
    for (int64_t excess = -CACHE_BYTES / 32; excess <= CACHE_BYTES / 32; excess += MIB / 32) {
        struct thread *thread = new_thread();
        cycle(thread, data, CACHE_BYTES + excess, 1000 * MIB);
        struct figure figure = take(thread);
        assert_near(figure.bytes, excess > 0 ? 1000 * MIB : CACHE_BYTES, figure.error);
        assert_in_range(figure.error, 900 * MIB, 2000 * MIB);
    }
}

/* Blocks of 4 KiB are read whole, so a list of blocks is an exact cache of lines. */
static void skewed_random_reads_miss_as_in_an_exact_cache(void **state)
{
    (void)state;
    enum {
        BLOCK_BYTES = 4096,
        HELD = CACHE_BYTES / BLOCK_BYTES,
        BLOCKS = 8 * HELD
    };
    static int last_use[BLOCKS], used[500000];
    struct thread *thread = new_thread();
    int64_t misses = 0;
    for (int now = 1, oldest = 1, held = 0; now < 500000; now++) {
        int block = used[now] = rand_r(&seed) % (1 + rand_r(&seed) % (BLOCKS >> rand_r(&seed) % 4));
        if (last_use[block] < oldest) {
            misses++;
            held++;
        }
        last_use[block] = now;
        for (; held > HELD; oldest++)
            held -= last_use[used[oldest]] == oldest;
        sweep(thread, data + (uintptr_t)block * BLOCK_BYTES, BLOCK_BYTES);
    }
    assert_within(take(thread), misses * BLOCK_BYTES, 10);
}

static int64_t read_in_two_threads(int64_t length, int64_t apart)
{
    mproof_engine.busy_threads = 2;
    struct thread *threads[] = {new_thread(), new_thread()};
    for (int64_t done = 0; done < 1000 * MIB; done += MIB / 4) {
        threads[0]->now = threads[1]->now = MPROOF_MAX(threads[0]->now, threads[1]->now);
        for (int i = 0; i < 2; i++)
            sweep(threads[i], data + i * apart + done % length, MIB / 4);
    }
    data += 1000 * MIB;
    return take(threads[0]).bytes + take(threads[1]).bytes;
}

static void threads_share_lines_and_divide_the_rest_of_the_cache(void **state)
{
    (void)state;
    const int64_t table = CACHE_BYTES * 5 / 8;
    assert_in_range(read_in_two_threads(table, 0), table / 2, 4 * table);
    assert_near(read_in_two_threads(table, table), 2000 * MIB, 40 * MIB);
    assert_near(read_in_two_threads(8 * table, 0), 1000 * MIB, 150 * MIB);
}

/* A new phase every 2 ms leaves the thread without a ratio for ever. */
static void windows_keep_to_their_budget(void **state)
{
    (void)state;
    struct thread *thread = new_thread();
    for (int64_t end = 5 * SECOND; end <= 30 * SECOND; end *= 6) {
        for (; thread->active_ticks < end; mproof_engine.context++)
            sweep(thread, data, 16 * MIB);
        assert_in_range(thread->traffic.window.spent_ticks, end / 200,
                        end == 5 * SECOND ? end / 30 : end / 75);
    }
}

/* In the second phase each row is read four times, which the sampled addresses do not show. */
static void a_long_phase_gets_a_window_when_the_budget_is_spent(void **state)
{
    (void)state;
    struct thread *thread = new_thread();
    cycle(thread, data, 64 * MIB, 640 * MIB);
    while (thread->traffic.window.is_open)
        sweep(thread, data, 64 * MIB);
    take(thread);
    thread->traffic.window.spent_ticks = SECOND;
    mproof_engine.context++;
    const int rows = 1000;
    for (int row = 0; row < rows; row++)
        cycle(thread, data + 64 * MIB + row * MIB / 4, MIB / 4, MIB);
    assert_within(take(thread), rows * MIB / 4, 10);
}

/* Some of these windows end just as the stream begins or ends, having seen only its edge. */
static void a_glimpse_does_not_decide_for_a_long_phase(void **state)
{
    (void)state;
    const int runs = 200;
    const int64_t truth = 40 * 32 * MIB;
    int outside_error = 0;
    for (int run = 0; run < runs; run++) {
        struct thread *thread = new_thread();
        cycle(thread, data + 16 * MIB, 32 * MIB, 96 * MIB);
        thread->traffic.window.spent_ticks = SECOND;
        take(thread);
        mproof_engine.context++;
        int64_t stay = (40 + rand_r(&seed) % 16) * MIB;
        for (int round = 0; round < 40; round++) {
            cycle(thread, data - MIB / 64, MIB / 32, stay);
            sweep(thread, data + 16 * MIB, 32 * MIB);
        }
        struct figure figure = take(thread);
        assert_near(figure.bytes, truth, truth * 15 / 100);
        outside_error += llabs(figure.bytes - truth) > figure.error;
    }
    assert_in_range(outside_error, 0, runs / 20);
}

/* The first phase reads each row twice and the second once, and no window opens in the second. */
static void a_ratio_from_one_other_phase_is_in_doubt(void **state)
{
    (void)state;
    struct thread *thread = new_thread();
    for (int row = 0; row < 1000 || thread->traffic.window.is_open; row++)
        cycle(thread, data + row * MIB / 4, MIB / 4, MIB / 2);
    take(thread);
    mproof_engine.context++;
    thread->next_period = INT64_MAX;
    sweep(thread, data + 1000 * MIB, 200 * MIB);
    struct figure figure = take(thread);
    assert_near(figure.bytes, 200 * MIB, figure.error);
}

static void ranks_open_their_windows_together(void **state)
{
    (void)state;
    struct thread *early = new_thread(), *late = new_thread();
    late->now = early->now + SECOND / 77;
    cycle(early, data, 64 * MIB, 40000 * MIB);
    cycle(late, data, 48 * MIB, 40000 * MIB);
    int together = 0;
    for (int i = late->windows / 2; i < late->windows; i++)
        for (int j = 0; j < early->windows; j++)
            together += llabs(late->opened[i] - early->opened[j]) < 2 * PERIOD_TICKS;
    assert_in_range(late->windows, 10, 100);
    assert_in_range(together, late->windows / 2 * 9 / 10, late->windows);
}

/* A native interval is given what the last counted one was charged, without the revisions. */
static void counted_intervals_stand_for_native_ones(void **state)
{
    (void)state;
    struct thread *thread = new_thread();
    const int64_t ticks = 16 * MIB / BYTES_A_TICK, intervals = 5000;
    struct figure last = {0}, total = {0};
    int64_t counted = 0;
    for (int i = 0; i < intervals; i++) {
        if (i % 128 < 4 || mproof_traffic_wants_engine(&thread->traffic, thread->now)) {
            cycle(thread, data, MIB / 16, 8 * MIB);
            sweep(thread, data + 16 * MIB, 8 * MIB);
            flush(thread);
            last.bytes = thread->counts[MPROOF_DRAM_READ_BYTES];
            last.error = thread->counts[MPROOF_DRAM_ERROR_BYTES];
            take(thread);
            counted++;
        } else {
            thread->now += ticks;
            mproof_traffic_skip(&thread->traffic, ticks, last.bytes);
        }
        total.bytes += last.bytes;
        total.error += last.error;
    }
    assert_within(total, intervals * 8 * MIB, 10);
    assert_in_range(counted, intervals / 32, intervals / 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_stream_misses_and_data_that_fits_is_loaded_once, reset),
        cmocka_unit_test_setup(one_routine_on_two_kinds_of_data_on_any_machine, reset),
        cmocka_unit_test_setup(each_of_many_phases_is_right_or_says_so, reset),
        cmocka_unit_test_setup(a_drifting_second_lies_inside_its_error, reset),
        cmocka_unit_test_setup(data_near_the_size_of_the_cache_lies_inside_its_error, reset),
        cmocka_unit_test_setup(skewed_random_reads_miss_as_in_an_exact_cache, reset),
        cmocka_unit_test_setup(threads_share_lines_and_divide_the_rest_of_the_cache, reset),
        cmocka_unit_test_setup(windows_keep_to_their_budget, reset),
        cmocka_unit_test_setup(a_long_phase_gets_a_window_when_the_budget_is_spent, reset),
        cmocka_unit_test_setup(a_glimpse_does_not_decide_for_a_long_phase, reset),
        cmocka_unit_test_setup(a_ratio_from_one_other_phase_is_in_doubt, reset),
        cmocka_unit_test_setup(ranks_open_their_windows_together, reset),
        cmocka_unit_test_setup(counted_intervals_stand_for_native_ones, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
