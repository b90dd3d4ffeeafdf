/* Prints the nanoseconds of a phase's begin and end together, over a million pairs of each kind. */
#include <mpi.h>
#include <mproof.h>
#include <pthread.h>
#include <stdio.h>

enum {
    PAIRS = 1000000,
    NAMES = 10000,
    THREADS = 64,
};

static char names[NAMES][24];

static void mark(int pairs, int name_count)
{
    for (int i = 0, name = 0; i < pairs; i++, name = name + 1 < name_count ? name + 1 : 0) {
        mproof_phase_begin(names[name]);
        mproof_phase_end(names[name]);
    }
}

static void one_name(void)
{
    mark(PAIRS, 1);
}

static void many_names(void)
{
    mark(PAIRS, NAMES);
}

static void pcontrol(void)
{
    for (int i = 0; i < PAIRS; i++) {
        MPI_Pcontrol(1, "by MPI_Pcontrol");
        MPI_Pcontrol(-1, "by MPI_Pcontrol");
    }
}

static void *mark_in_thread(void *unused)
{
    mark(PAIRS / THREADS, THREADS);
    return unused;
}

static void many_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, mark_in_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void measure(const char *label, void (*pairs)(void))
{
    double start = MPI_Wtime();
    pairs();
    printf("%s: %.1f\n", label, 1e9 * (MPI_Wtime() - start) / PAIRS);
}

int main(int argc, char **argv)
{
    int granted;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "phase number %d", i);
    measure("one name", one_name);
    measure("MPI_Pcontrol", pcontrol);
    measure("10,000 names", many_names);
    measure("64 threads", many_threads);
    measure("one name, after those threads", one_name);
    return MPI_Finalize();
}
