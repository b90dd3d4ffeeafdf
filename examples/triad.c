/*
 * The triad a = b + s c on every rank, with the FLOPs and bytes that a profile should show for it.
 *
 *     mpirun -np 2 -x LD_PRELOAD=libmproof.so ./triad [ELEMENTS [PASSES]]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include <mproof.h>

/* Two reads, a write, and the read that fetches the line to be written. */
enum {
    FLOPS_PER_ELEMENT = 2,
    DRAM_BYTES_PER_ELEMENT = 4 * sizeof(double)
};

static __attribute__((noinline)) void triad(long count, double *restrict a,
                                            const double *restrict b, double scale,
                                            const double *restrict c)
{
#pragma omp simd
    for (long i = 0; i < count; i++)
        a[i] = b[i] + scale * c[i];
}

static double *filled(long count, double value)
{
    double *array = calloc(count, sizeof(*array));
    if (!array) {
        fprintf(stderr, "triad: out of memory\n");
        exit(EXIT_FAILURE);
    }
    for (long i = 0; i < count; i++)
        array[i] = value;
    return array;
}

static long positive(const char *text)
{
    char *rest;
    long number = strtol(text, &rest, 10);
    if (*rest || number <= 0) {
        fprintf(stderr, "usage: triad [ELEMENTS [PASSES]]\n");
        exit(2);
    }
    return number;
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? positive(argv[1]) : 20000000;
    const long passes = argc > 2 ? positive(argv[2]) : 50;
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    mproof_phase_begin("fill");
    double *a = filled(count, -1), *b = filled(count, 1), *c = filled(count, 2);
    MPI_Barrier(MPI_COMM_WORLD);
    mproof_phase_end("fill");

    const double started = MPI_Wtime();
    mproof_phase_begin("triad");
    for (long pass = 1; pass <= passes; pass++)
        triad(count, a, b, (double)pass, c);
    MPI_Barrier(MPI_COMM_WORLD);
    mproof_phase_end("triad");
    const double seconds = MPI_Wtime() - started;

    const long elements = count * passes * ranks;
    if (rank == 0)
        printf(
            "triad: %ld FLOPs and, if the arrays outgrow the caches, %ld DRAM bytes, in %.2f s\n",
            elements * FLOPS_PER_ELEMENT, elements * DRAM_BYTES_PER_ELEMENT, seconds);
    const int correct = a[count - 1] == (double)(1 + 2 * passes);
    free(a);
    free(b);
    free(c);
    MPI_Finalize();
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
