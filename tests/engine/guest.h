/*
 * The frame of the awkward programs. `guest SCENARIO` runs one scenario as the phase "work", and
 * prints the FLOPs that it did. It exits with 1 if the scenario saw anything that it would not
 * see natively.
 */
#pragma once

#include <mpi.h>
#include <mproof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                            \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            _Exit(1);                                               \
        }                                                           \
    } while (0)

static long flops_done;

static inline void did_flops(long flops)
{
    __atomic_fetch_add(&flops_done, flops, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static void work(long flops)
{
    for (long i = 0; i < flops; i++)
        __asm__ volatile("xorps %%xmm1, %%xmm1; addsd %%xmm1, %%xmm1" : : : "xmm1");
    did_flops(flops);
}

struct scenario {
    const char *name;
    void (*run)(void);
    void (*before_init)(void);
};

#define SCENARIO(name)    \
    {                     \
#name, name, NULL \
    }
#define SCENARIOS(...)                                                            \
    int main(int argc, char **argv)                                               \
    {                                                                             \
        static const struct scenario scenarios[] = {__VA_ARGS__};                 \
        const struct scenario *chosen = scenarios;                                \
        while (strcmp(chosen->name, argv[1]) != 0)                                \
            CHECK(++chosen < scenarios + sizeof(scenarios) / sizeof(*scenarios)); \
        return run_scenario(chosen, argc, argv);                                  \
    }

static inline void familiar_work(void)
{
    work(100);
}

/* The scenario comes where the engine expects more of the same, and so most likely runs natively.
 */
static inline void run_between_bursts(void (*scenario)(void))
{
    enum {
        STEPS = 3000
    };
    work(300000000);
    for (volatile int step = 0; step <= STEPS; step++) {
        mproof_phase_begin("step");
        flops_done = 0;
        (step < STEPS ? familiar_work : scenario)();
        mproof_phase_end("step");
    }
}

static inline int run_scenario(const struct scenario *scenario, int argc, char **argv)
{
    int provided;
    if (scenario->before_init)
        scenario->before_init();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    mproof_phase_begin("work");
    if (getenv("BETWEEN_BURSTS"))
        run_between_bursts(scenario->run);
    else
        scenario->run();
    work(1000);
    mproof_phase_end("work");
    printf("%ld\n", flops_done);
    return MPI_Finalize();
}
