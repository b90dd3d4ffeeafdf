/* Ways to do nothing outside any blocking MPI call. */
#include <mproof.h>
#include <pthread.h>
#include <unistd.h>

#include "scenario.h"

static volatile int *flag;
static MPI_Win window;

static void compute(long ms)
{
    FOR_CPU_MS (ms)
        work(20000);
}

static void poll_barrier(int (*between)(void))
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        between();
}

static int nap(void)
{
    return usleep(500);
}

static void sleeping(void)
{
    poll_barrier(nap);
}

static void yielding(void)
{
    poll_barrier(sched_yield);
}

static void reading_flag(void)
{
    while (!*flag)
        continue;
}

static void pausing(void)
{
    for (volatile long spins = 0; !*flag; spins = spins + 1)
        for (int i = 0; i < 8; i++)
#ifdef __x86_64__
            __builtin_ia32_pause();
#else
            continue;
#endif
}

static void swapping(void)
{
    while (rank && __sync_bool_compare_and_swap(flag, 0, 0))
        continue;
}

static void syncing(void)
{
    while (!*flag)
        MPI_Win_sync(window);
}

/* A clock that stands while this thread waits for a core. */
static double seconds_not_queued(void)
{
    double queued_ns = 0;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    CHECK(file && fscanf(file, "%*f %lf", &queued_ns) == 1 && !fclose(file));
    return seconds_on(CLOCK_MONOTONIC) - 1e-9 * queued_ns;
}

/* Rank 1 prints for how long it was seen to wait in each way. */
static void wait_for_rank_0(void)
{
    static const struct scenario ways[] = {
        {"sleeping", sleeping}, {"yielding", yielding}, {"reading_flag", reading_flag},
        {"pausing", pausing},   {"syncing", syncing},   {"swapping", swapping},
    };
    MPI_Aint bytes;
    int unit;
    start();
    MPI_Win_allocate_shared(rank ? 0 : sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag,
                            &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &flag);
    MPI_Win_lock_all(0, window);
    for (const struct scenario *way = ways; way < ways + COUNT(ways); way++) {
        MPI_Barrier(MPI_COMM_WORLD);
        *flag = 0;
        MPI_Barrier(MPI_COMM_WORLD);
        mproof_phase_begin(way->name);
        if (rank == 0) {
            compute(160);
            *flag = 1;
        }
        double began = seconds_not_queued();
        way->run();
        if (rank)
            printf("%s %f\n", way->name, seconds_not_queued() - began);
        mproof_phase_end(way->name);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void *read_pipe(void *ends)
{
    char byte;
    CHECK(read(*(int *)ends, &byte, 1) == 1);
    return NULL;
}

/* A helper is blocked all the time, and rank 1 is mostly in MPI. */
static void blocked_helper(void)
{
    int ends[2];
    pthread_t helper;
    start_at(MPI_THREAD_FUNNELED);
    CHECK(!pipe(ends) && !pthread_create(&helper, NULL, read_pipe, ends));
    compute(rank ? 50 : 200);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(write(ends[1], "", 1) == 1 && !pthread_join(helper, NULL));
}

static void idle_team(void)
{
    start_at(MPI_THREAD_FUNNELED);
#pragma omp parallel num_threads(2)
    work(1000);
    compute(200);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"wait_for_rank_0", wait_for_rank_0},
        {"blocked_helper", blocked_helper},
        {"idle_team", idle_team},
    };
    (void)argc;
    return run_scenario(scenarios, COUNT(scenarios), argv[1]);
}
