/* A test program is a list of scenarios, of which its first argument names one. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../cpu_time.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

struct scenario {
    const char *name;
    void (*run)(void);
};

static int rank, ranks;

static inline void check(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s does not hold\n", line, condition);
    _Exit(1);
}

static inline void start_at(int level)
{
    int granted;
    MPI_Init_thread(NULL, NULL, level, &granted);
    CHECK(granted == level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

static inline void start(void)
{
    start_at(MPI_THREAD_SINGLE);
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* In integers, so that it adds nothing to the job's FLOPs. */
static inline long now_us(void)
{
    return ns_on(CLOCK_MONOTONIC) / 1000;
}

/* Does exactly that many floating-point operations. */
__attribute__((noinline, unused)) static void work(long flops)
{
    volatile double sum = 0;
    for (long i = 0; i < flops; i++)
        sum = sum + 1;
}

static inline int run_scenario(const struct scenario *scenarios, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (name && !strcmp(scenarios[i].name, name)) {
            int started, finalized;
            scenarios[i].run();
            MPI_Initialized(&started);
            MPI_Finalized(&finalized);
            return started && !finalized ? MPI_Finalize() : 0;
        }
    return 2;
}
