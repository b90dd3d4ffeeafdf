/*
 * Preloaded into a native job, this writes to the file "span" when rank 0 left MPI_Init and when it
 * entered MPI_Finalize: the stretch that a profile covers. Fortran programs come through the PMPI
 * names.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static double start_seconds;

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int PMPI_Init(int *argc, char ***argv)
{
    const int result = NEXT(PMPI_Init)(argc, argv);
    start_seconds = now_seconds();
    return result;
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const int result = NEXT(PMPI_Init_thread)(argc, argv, required, provided);
    start_seconds = now_seconds();
    return result;
}

int PMPI_Finalize(void)
{
    const double end_seconds = now_seconds();
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *span = rank == 0 ? fopen("span", "w") : NULL;
    if (span) {
        fprintf(span, "%.6f %.6f\n", start_seconds, end_seconds);
        fclose(span);
    }
    return NEXT(PMPI_Finalize)();
}

int MPI_Init(int *, char ***) __attribute__((alias("PMPI_Init")));
int MPI_Init_thread(int *, char ***, int, int *) __attribute__((alias("PMPI_Init_thread")));
int MPI_Finalize(void) __attribute__((alias("PMPI_Finalize")));
