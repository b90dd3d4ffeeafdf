/*
 * Thousands of calls of several kinds, for which now one rank and now the other is late. Prints for
 * each function its seconds, and those of waiting, from every call's own clock readings.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    STEPS = 1500,
    BYTES = 512 << 10,
};

static char out[BYTES], in[BYTES];
static int rank;
static MPI_Request requests[2];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void receive(void)
{
    if (rank)
        MPI_Recv(in, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Ssend(out, BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
}

static void halo(void)
{
    MPI_Irecv(in, BYTES, MPI_CHAR, !rank, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, BYTES, MPI_CHAR, !rank, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void reduce(void)
{
    MPI_Allreduce(out, in, BYTES / 8, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void measure(const char *functions, void (*call)(void), double lateness)
{
    static double entered[STEPS], last[STEPS];
    double sums[2] = {0, 0}; /* inside, and waiting */
    for (int step = 0; step < STEPS; step++) {
        for (double end = now() + lateness * (1 + rank) * drand48(); now() < end;)
            continue;
        entered[step] = now();
        call();
        sums[0] += now() - entered[step];
    }
    PMPI_Allreduce(entered, last, STEPS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int step = 0; step < STEPS; step++)
        sums[1] += last[step] - entered[step];
    PMPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (!rank)
        printf("%s %f %f\n", functions, sums[0], sums[1]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    srand48(rank);
    measure("MPI_Recv+MPI_Ssend", receive, 100e-6);
    measure("MPI_Irecv+MPI_Isend+MPI_Waitall", halo, 100e-6);
    measure("MPI_Allreduce", reduce, 100e-6);
    measure("MPI_Barrier", barrier, 2e-6);
    return MPI_Finalize();
}
