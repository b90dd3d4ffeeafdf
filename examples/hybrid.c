/*
 * Heat flow on a plate by Jacobi iteration: MPI between strips, OpenMP within each.
 *
 *     OMP_NUM_THREADS=2 mpirun --bind-to none -x LD_PRELOAD=libmproof.so ./hybrid [SIZE [STEPS]]
 */
#include <mpi.h>
#include <mproof.h>
#include <stdio.h>
#include <stdlib.h>

/* A rank's rows, between two halo rows. */
struct strip {
    long size;
    double *now, *next;
    int above, below;
};

static void exchange_halos(const struct strip *strip)
{
    const long size = strip->size;
    MPI_Sendrecv(strip->now + size, (int)size, MPI_DOUBLE, strip->above, 0,
                 strip->now + (size + 1) * size, (int)size, MPI_DOUBLE, strip->below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(strip->now + size * size, (int)size, MPI_DOUBLE, strip->below, 0, strip->now,
                 (int)size, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void relax(struct strip *strip)
{
    const long size = strip->size;
    double *now = strip->now, *next = strip->next;
#pragma omp parallel for
    for (long row = 1; row <= size; row++)
#pragma omp simd
        for (long i = row * size + 1; i < (row + 1) * size - 1; i++)
            next[i] = 0.25 * (now[i - 1] + now[i + 1] + now[i - size] + now[i + size]);
    strip->now = next;
    strip->next = now;
}

static double total_heat(const struct strip *strip)
{
    double heat = 0;
#pragma omp parallel for simd reduction(+ : heat)
    for (long i = strip->size; i < (strip->size + 1) * strip->size; i++)
        heat += strip->now[i];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return heat;
}

int main(int argc, char **argv)
{
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long size = argc > 1 ? strtol(argv[1], NULL, 10) : 2000;
    const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 500;
    double *plates =
        size >= 3 && size <= 100000 ? calloc(2 * (size + 2) * size, sizeof(double)) : NULL;
    if (!plates) {
        fprintf(stderr,
                "usage: hybrid [SIZE [STEPS]], with a size of 3 or more that fits in memory\n");
        MPI_Finalize();
        return 2;
    }

    struct strip strip = {size, plates, plates + (size + 2) * size, rank ? rank - 1 : MPI_PROC_NULL,
                          rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
    for (long i = size; i < (size + 1) * size; i++)
        strip.now[i] = strip.next[i] = i % size ? 1 : 100;
    for (long step = 0; step < steps; step++) {
        mproof_phase_begin("halo");
        exchange_halos(&strip);
        mproof_phase_end("halo");
        mproof_phase_begin("relax");
        relax(&strip);
        mproof_phase_end("relax");
    }
    double heat = total_heat(&strip);
    if (!rank)
        printf("total heat after %ld steps: %.10g\n", steps, heat);
    free(plates);
    return MPI_Finalize();
}
