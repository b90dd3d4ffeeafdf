/*
 * The members of a team never wait for each other. They follow one timetable by the clock, so one
 * that loses its core spoils a few trials and delays none.
 */
#include "roofs/trials.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

enum {
    STEP_REPEATS = 2048,
    STEP_BYTES = 2 << 20,
    THREAD_START_NS = 100000,
};

struct worker {
    struct mproof_bench *bench;
    const struct mproof_team_member *member;
    char *buffers[MPROOF_LEVEL_COUNT];
    size_t next_slice[MPROOF_LEVEL_COUNT];
    struct mproof_trial *trials; /* its own copy, for its own results */
    pthread_t thread;
    bool started;
};

struct mproof_bench {
    hwloc_topology_t topology;
    size_t trial_count;
    int64_t start_ns;
    uint32_t size;
    struct worker workers[];
};

struct mproof_bench *mproof_bench_new(hwloc_topology_t topology,
                                      const struct mproof_team_member *members, uint32_t size)
{
    struct mproof_bench *bench = mproof_allocate(1, sizeof(*bench) + size * sizeof(struct worker));
    bench->topology = topology;
    bench->size = size;
    for (uint32_t i = 0; i < size; i++)
        bench->workers[i] = (struct worker){.bench = bench, .member = &members[i]};
    return bench;
}

void mproof_bench_free(struct mproof_bench *bench)
{
    for (struct worker *worker = bench->workers; worker < bench->workers + bench->size; worker++)
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
            if (worker->buffers[level])
                munmap(worker->buffers[level], worker->member->bytes[level]);
    free(bench);
}

static void *map_buffers(void *argument)
{
    struct worker *worker = argument;
    mproof_team_member_pin(worker->member);
    for (size_t i = 0; i < worker->bench->trial_count; i++) {
        enum mproof_level level = worker->trials[i].level;
        if (worker->trials[i].stream && !worker->buffers[level])
            worker->buffers[level] =
                mproof_team_member_map(worker->bench->topology, worker->member, level);
    }
    return NULL;
}

/* Runs for some microseconds, and returns the FLOPs or bytes done. */
static double step(struct worker *worker, const struct mproof_trial *trial)
{
    if (trial->arithmetic) {
        trial->arithmetic->run(STEP_REPEATS);
        return (double)STEP_REPEATS * trial->arithmetic->flops;
    }

    const struct mproof_stream_kernel *kernel = trial->stream;
    char *start = worker->buffers[trial->level];
    size_t bytes = worker->member->bytes[trial->level];
    if (!start)
        return 0;
    if (trial->level > MPROOF_LEVEL_L3) {
        start += worker->next_slice[trial->level]++ * MPROOF_SLICE_BYTES % bytes;
        bytes = MPROOF_SLICE_BYTES;
    }
    uint64_t passes = howmany(STEP_BYTES, bytes);
    kernel->run(start, bytes, passes);
    return (double)(passes * bytes) * (trial->level == MPROOF_LEVEL_L1
                                           ? kernel->operand_bytes
                                           : kernel->read_bytes + kernel->written_bytes);
}

static bool is_private(const struct mproof_trial *trial)
{
    return trial->arithmetic || trial->level < MPROOF_LEVEL_L3;
}

/*
 * A trial warms up for as long as it is then timed: clocks settle on a new vector width, and caches
 * fill with dirty lines, without which stores would seem to be written back at no cost.
 */
static int64_t duration_ns(const struct mproof_trial *trial)
{
    if (is_private(trial))
        return 600000;
    return trial->level == MPROOF_LEVEL_L3 ? 1000000 : 3000000;
}

static void run_trial(struct worker *worker, struct mproof_trial *trial, int64_t start_ns)
{
    int64_t duration = duration_ns(trial);
    int64_t began = mproof_clock_ns(CLOCK_MONOTONIC);
    bool warm = began < start_ns + duration;
    for (; began < start_ns + duration; began = mproof_clock_ns(CLOCK_MONOTONIC))
        step(worker, trial);

    int64_t cpu_began = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID), now;
    double work = 0;
    do {
        work += step(worker, trial);
        now = mproof_clock_ns(CLOCK_MONOTONIC);
    } while (now < start_ns + 2 * duration);
    int64_t on_cpu = mproof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_began;

    /*
     * A thread that starts late has the shared bandwidth to itself and would seem too fast, so its
     * bytes are divided by nearly the whole trial's time.
     */
    int64_t elapsed = MAX(now - began, duration * 9 / 10);
    trial->rate = work / (double)(is_private(trial) ? now - began : elapsed);
    trial->undisturbed = warm && on_cpu > elapsed * 95 / 100;
}

static void *follow_timetable(void *argument)
{
    struct worker *worker = argument;
    bool pinned = mproof_team_member_pin(worker->member);
    int64_t start_ns = worker->bench->start_ns;
    for (size_t i = 0; i < worker->bench->trial_count; i++) {
        run_trial(worker, &worker->trials[i], start_ns);
        worker->trials[i].undisturbed &= pinned;
        start_ns += 2 * duration_ns(&worker->trials[i]);
    }
    return NULL;
}

static void on_every_core(struct mproof_bench *bench, void *(*task)(void *))
{
    struct worker *end = bench->workers + bench->size;
    for (struct worker *worker = bench->workers; worker < end; worker++)
        worker->started = pthread_create(&worker->thread, NULL, task, worker) == 0;
    for (struct worker *worker = bench->workers; worker < end; worker++)
        if (worker->started)
            pthread_join(worker->thread, NULL);
}

void mproof_bench_run(struct mproof_bench *bench, struct mproof_trial *trials, size_t count)
{
    struct mproof_trial *copies = mproof_allocate(bench->size * count, sizeof(*copies));
    for (uint32_t i = 0; i < bench->size; i++)
        bench->workers[i].trials = memcpy(copies + i * count, trials, count * sizeof(*trials));
    bench->trial_count = count;

    on_every_core(bench, map_buffers);
    bench->start_ns = mproof_clock_ns(CLOCK_MONOTONIC) + (int64_t)bench->size * THREAD_START_NS;
    on_every_core(bench, follow_timetable);

    for (size_t t = 0; t < count; t++) {
        trials[t].rate = 0;
        trials[t].undisturbed = true;
        for (struct worker *worker = bench->workers; worker < bench->workers + bench->size;
             worker++) {
            trials[t].rate += worker->started ? worker->trials[t].rate : 0;
            trials[t].undisturbed &=
                worker->started && worker->trials[t].undisturbed && worker->trials[t].rate > 0;
        }
    }
    free(copies);
}
