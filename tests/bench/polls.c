/* Loops whose time is work, waiting or both. Each run of one is a phase, named after the loop. */
#include <alloca.h>
#include <mpi.h>
#include <mproof.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 3,
    STACK_PLACES = 1000,
};

__attribute__((noinline)) static void work(int flops)
{
    static volatile double sum; /* so that one call cannot overlap the next */
    for (int i = 0; i < flops; i++)
        sum = sum + 1;
}

__attribute__((noinline)) static void loop(const char *name, int run, int steps, int polls,
                                           int flops)
{
    char phase[32];
    snprintf(phase, sizeof phase, "%s/%d", name, run);
    mproof_phase_begin(phase);
    for (int step = 0; step < steps; step++) {
        for (int i = 0, flag; i < polls; i++)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        if (flops)
            work(flops);
    }
    mproof_phase_end(phase);
}

__attribute__((noinline)) static void poll_at_depth(int bytes, int place, int run)
{
    char name[16];
    volatile char *gap = alloca(bytes + 1);
    snprintf(name, sizeof name, "stack %d", place);
    *gap = 0;
    loop(name, run, 1, 8000, 0);
    *gap = 1;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int run = 0; run < ROUNDS; run++) {
        srand(1);
        for (int place = 0; place < STACK_PLACES; place++)
            poll_at_depth(rand() % (1 << 20), place, run);
    }
    for (int polls = 0; polls < 2; polls++) {
        for (int run = 0; run < 50; run++)
            loop(polls ? "steady" : "steady alone", run, 5000, polls, 40);
        for (int run = 0; run < 50; run++)
            loop(polls ? "bursts" : "bursts alone", run, 200, 100 * polls, 1000);
    }
    return MPI_Finalize();
}
