/* Runs loops for long enough that they are watched, however busy the machine is. */
#pragma once

#include <mpi.h>
#include <stdlib.h>

#include "../cpu_time.h"

enum {
    COUNT = 2400,
    MS_EACH = 15
};

typedef void kernel(double *a, double *b, const int *index, long n);
static double first[2 * COUNT + 2], second[2 * COUNT + 2];
static int shuffled[COUNT];

static void begin(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    for (int i = 0; i < 2 * COUNT + 2; i++)
        first[i] = second[i] = 1 + i % 7;
    second[2 * COUNT - 100] = -1;
    for (int i = 0; i < COUNT; i++) {
        int other = rand() % (i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = i;
    }
}

static void repeat(kernel *volatile run, double *a, double *b)
{
    FOR_CPU_MS (MS_EACH)
        for (int i = 0; i < 100; i++)
            run(a, b, shuffled, COUNT);
}

static int end(void)
{
    return MPI_Finalize();
}
