/* Loops whose time is work, waiting or both. Each is a phase, long enough for many samples. */
#include <mpi.h>
#include <mproof.h>

__attribute__((noinline)) static void work(int flops)
{
    static volatile double sum; /* so that one call cannot overlap the next */
    for (int i = 0; i < flops; i++)
        sum = sum + 1;
}

__attribute__((noinline)) static void loop(const char *name, int steps, int polls, int flops)
{
    mproof_phase_begin(name);
    for (int step = 0; step < steps; step++) {
        for (int i = 0, flag; i < polls; i++)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        if (flops)
            work(flops);
    }
    mproof_phase_end(name);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    loop("idle", 1, 10000000, 0);
    loop("steady alone", 3000000, 0, 40);
    loop("steady", 3000000, 1, 40);
    loop("bursts alone", 100000, 0, 1000);
    loop("bursts", 100000, 100, 1000);
    return MPI_Finalize();
}
