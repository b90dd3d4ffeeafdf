/*
 * Times batches of cheap MPI calls on two ranks, for call_cost.py. Each rank sleeps on the pipe
 * "turn<rank>" until a line names a call and how many to make. Rank 0 answers each batch with the
 * nanoseconds of one call, and the line "memory" with its peak MiB.
 */
#include <err.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank;
static MPI_Request pending;

static void test(long calls)
{
    int flag;
    for (long i = 0; i < calls; i++)
        MPI_Test(&pending, &flag, MPI_STATUS_IGNORE);
}

static void hop(long calls)
{
    double value = 0;
    for (long i = 0; i < calls; i++)
        if (i % 2 == rank)
            MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void allreduce(long calls)
{
    double in = 1, out;
    for (long i = 0; i < calls; i++)
        MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double nanoseconds_each(void (*batch)(long), long calls)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    batch(calls);
    const double seconds = MPI_Wtime() - start;
    /* Otherwise a tool would take the sleep that follows for work between the calls of the loop. */
    MPI_Barrier(MPI_COMM_WORLD);
    return 1e9 * seconds / (double)calls;
}

static double peak_mib(void)
{
    char line[256];
    double kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        err(1, "/proc/self/status");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "VmHWM:", 6))
            kib = strtod(line + 6, NULL);
    fclose(status);
    return kib / 1024;
}

static double answer(const char *name, long calls)
{
    if (!strcmp(name, "memory"))
        return peak_mib();
    return nanoseconds_each(!strcmp(name, "test")  ? test
                            : !strcmp(name, "hop") ? hop
                                                   : allreduce,
                            calls);
}

static void take_turns(void)
{
    char line[64];
    FILE *turns = fopen(rank ? "turn1" : "turn0", "r");
    if (!turns)
        err(1, "no pipe of turns");
    for (char *space; fgets(line, sizeof line, turns) && (space = strchr(line, ' '));) {
        *space = '\0';
        const double figure = answer(line, strtol(space + 1, NULL, 10));
        if (rank == 0) {
            printf("answer %.3f\n", figure);
            fflush(stdout);
        }
    }
    fclose(turns);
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
    take_turns();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
