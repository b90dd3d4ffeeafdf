/*
 * Runs many tiny loops between frequent collectives, so that any cost for each loop at each
 * collective shows. Usage: wide_code STEPS
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUTINES = 100,
    SHORT_SWEEPS = 3,
    LONG_SWEEPS = 600,
    STEPS_BETWEEN_LONG = 60
};

static double cells[ROUTINES + 4];
static volatile int width = 3;

#define FIVE(each, tens, a, b, c, d, e) \
    each(tens, a) each(tens, b) each(tens, c) each(tens, d) each(tens, e)
#define TEN(each, tens) FIVE(each, tens, 0, 1, 2, 3, 4) FIVE(each, tens, 5, 6, 7, 8, 9)
#define FIFTY(each, a, b, c, d, e) TEN(each, a) TEN(each, b) TEN(each, c) TEN(each, d) TEN(each, e)
#define HUNDRED(each) FIFTY(each, 0, 1, 2, 3, 4) FIFTY(each, 5, 6, 7, 8, 9)

#define DEFINE(tens, ones)                                    \
    __attribute__((noipa)) static void add_##tens##ones(void) \
    {                                                         \
        for (int i = 0; i < width; i++)                       \
            cells[10 * (tens) + (ones) + i] += 0.5;           \
    }
#define CALL(tens, ones) add_##tens##ones();

HUNDRED(DEFINE)

/* Returns the FLOPs that it did. */
static long sweep(int times)
{
    for (int i = 0; i < times; i++) {
        HUNDRED(CALL)
    }
    return (long)times * ROUTINES * width;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    long flops = 0, least, most;
    for (long step = 0; step < steps; step++) {
        flops += sweep(step % STEPS_BETWEEN_LONG ? SHORT_SWEEPS : LONG_SWEEPS);
        MPI_Allreduce(&flops, &least, 1, MPI_LONG, MPI_MIN, MPI_COMM_WORLD);
        flops += sweep(SHORT_SWEEPS);
        MPI_Allreduce(&flops, &most, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("flops: %ld\n", flops * ranks);
    return MPI_Finalize();
}
