/* Prints the median nanoseconds of three cheap MPI calls on two ranks, and the peak memory. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 41,
    CALLS = 2000
};

static int rank;
static MPI_Request pending;

static void test(void)
{
    for (int i = 0, flag; i < CALLS; i++)
        MPI_Test(&pending, &flag, MPI_STATUS_IGNORE);
}

static void hop(void)
{
    double value = 0;
    for (int i = 0; i < CALLS; i++)
        if (i % 2 == rank)
            MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void allreduce(void)
{
    double in = 1, out;
    for (int i = 0; i < CALLS; i++)
        MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, void (*calls)(void))
{
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        calls();
        times[round] = 1e9 * (MPI_Wtime() - start) / CALLS;
    }
    qsort(times, ROUNDS, sizeof *times, ascending);
    if (rank == 0)
        printf("%s %.1f\n", name, times[ROUNDS / 2]);
}

static void print_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (!strncmp(line, "VmHWM:", 6))
            printf("memory %.2f\n", strtod(line + 6, NULL) / 1024);
    if (status)
        fclose(status);
}

static void *call_once(void *unused)
{
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

/* With an argument, a second thread calls MPI first. */
int main(int argc, char **argv)
{
    int granted;
    pthread_t second;
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &granted);
    if (argc > 1 && !pthread_create(&second, NULL, call_once, NULL))
        pthread_join(second, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int token = 0;
    MPI_Irecv(&token, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, &pending);
    measure("test", test);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    measure("hop", hop);
    measure("allreduce", allreduce);

    if (rank == 0)
        print_memory();
    return MPI_Finalize();
}
