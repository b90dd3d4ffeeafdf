/* Two ranks, whose work takes three times as long on rank 0, with threads in various roles. */
#include <pthread.h>

#include "scenario.h"

enum {
    STEPS = 3,
    STOP = 7,
    TOKEN,
};

static void *compute(void *unused)
{
    FOR_CPU_MS (20)
        work(20000);
    return unused;
}

/*
 * Rank 1 sends a token from within the call in which it waits for the answer. Rank 0 does two
 * thirds of its work between the two, so rank 1 is inside MPI for at least that long on any
 * machine.
 */
static void *exchange(void *unused)
{
    static int answers;
    int peer = !rank;
    if (rank == 1)
        MPI_Sendrecv(NULL, 0, MPI_INT, peer, TOKEN, NULL, 0, MPI_INT, peer, TOKEN, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    else if (answers++ % 2)
        MPI_Send(NULL, 0, MPI_INT, peer, TOKEN, MPI_COMM_WORLD);
    else
        MPI_Recv(NULL, 0, MPI_INT, peer, TOKEN, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (answers % 2 == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    return unused;
}

static double time_work(void (*work_step)(void), int times)
{
    double seconds = -seconds_on(CLOCK_MONOTONIC);
    while (times--)
        work_step();
    return seconds + seconds_on(CLOCK_MONOTONIC);
}

/* Prints for how long the rank worked, and for how long it kept the other waiting. */
static void run_steps(void (*work_step)(void), void (*meet)(void))
{
    double worked = 0, kept_waiting = 0;
    for (int step = 0; step < STEPS; step++) {
        worked += time_work(work_step, 1);
        meet();
        if (rank == 0) {
            kept_waiting += time_work(work_step, 2);
            meet();
        }
    }
    printf("%d %f %f\n", rank, worked + kept_waiting, kept_waiting);
}

static void compute_here(void)
{
    compute(NULL);
}

static void exchange_here(void)
{
    exchange(NULL);
}

static pthread_t spawn(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, function, NULL));
    return thread;
}

static void *await_stop(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, STOP, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

static void *poll_for_stop(void *unused)
{
    for (int found = 0; !found;)
        MPI_Iprobe(0, STOP, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    return await_stop(unused);
}

static void send_stop(void)
{
    MPI_Send(NULL, 0, MPI_INT, 0, STOP, MPI_COMM_SELF);
}

static void beside(void *(*listen)(void *), void (*work_step)(void))
{
    start_at(MPI_THREAD_MULTIPLE);
    pthread_t thread = spawn(listen);
    run_steps(work_step, exchange_here);
    send_stop();
    pthread_join(thread, NULL);
}

static void listener(void)
{
    beside(await_stop, compute_here);
}

static void poller(void)
{
    beside(poll_for_stop, compute_here);
}

static void compute_elsewhere(void)
{
    pthread_join(spawn(compute), NULL);
}

static void sleeping_main(void)
{
    beside(await_stop, compute_elsewhere);
}

static void exchange_elsewhere(void)
{
    pthread_join(spawn(exchange), NULL);
}

static void taking_turns(void)
{
    start_at(MPI_THREAD_SERIALIZED);
    run_steps(compute_elsewhere, exchange_elsewhere);
}

static void keep_out_of_mpi(void)
{
}

static void *compute_and_stop(void *unused)
{
    run_steps(compute_here, keep_out_of_mpi);
    send_stop();
    return unused;
}

static void listening_main(void)
{
    start_at(MPI_THREAD_MULTIPLE);
    pthread_t thread = spawn(compute_and_stop);
    await_stop(NULL);
    pthread_join(thread, NULL);
}

static void compute_in_team(void)
{
#pragma omp parallel num_threads(2)
    compute(NULL);
}

static void openmp(void)
{
    start_at(MPI_THREAD_FUNNELED);
    run_steps(compute_in_team, exchange_here);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"listener", listener},
        {"poller", poller},
        {"sleeping_main", sleeping_main},
        {"taking_turns", taking_turns},
        {"listening_main", listening_main},
        {"openmp", openmp},
    };
    (void)argc;
    return run_scenario(scenarios, COUNT(scenarios), argv[1]);
}
