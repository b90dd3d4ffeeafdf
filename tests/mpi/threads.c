/* Two ranks, whose work takes three times as long on rank 0, with threads in various roles. */
#include <pthread.h>
#include <time.h>

#include "scenario.h"

enum {
    STEPS = 3,
    STOP = 7,
};

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void *compute(void *unused)
{
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (rank ? 0.02 : 0.06);
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        work(20000);
    return unused;
}

/* Prints how long the rank worked, which on a busy machine is anybody's guess. */
static void run_steps(void (*work_step)(void), void (*meet)(void))
{
    double worked = 0;
    for (int step = 0; step < STEPS; step++) {
        worked -= seconds_on(CLOCK_MONOTONIC);
        work_step();
        worked += seconds_on(CLOCK_MONOTONIC);
        meet();
    }
    printf("%d %f\n", rank, worked);
}

static void compute_here(void)
{
    compute(NULL);
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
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
    run_steps(work_step, barrier);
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

static void *barrier_in_thread(void *unused)
{
    barrier();
    return unused;
}

static void barrier_elsewhere(void)
{
    pthread_join(spawn(barrier_in_thread), NULL);
}

static void taking_turns(void)
{
    start_at(MPI_THREAD_SERIALIZED);
    run_steps(compute_elsewhere, barrier_elsewhere);
}

static void *compute_and_stop(void *unused)
{
    run_steps(compute_here, barrier);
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
    run_steps(compute_in_team, barrier);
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
