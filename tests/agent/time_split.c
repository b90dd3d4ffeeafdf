/*
 * Spends time in known ways. Each argument is a step, which is also a phase of that name. Steps on
 * a core take a fixed CPU time, so that they get as many samples on a busy machine as on a quiet
 * one.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <mproof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../cpu_time.h"

#define STEP static __attribute__((noinline))

static volatile double sink;

#define FOR_A_WHILE FOR_CPU_MS (150)

STEP void compute(void)
{
    FOR_A_WHILE
        for (int i = 0; i < 200000; i++)
            sink = sink * 0.5 + 1;
}

STEP void print(void)
{
    FILE *file = fopen("/dev/null", "w");
    FOR_A_WHILE
        for (int i = 0; i < 2000; i++)
            fprintf(file, "%.17g\n", i / 3.0);
    fclose(file);
}

STEP void fault(void)
{
    const size_t bytes = 4 << 20;
    FOR_A_WHILE {
        volatile char *pages =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)pages, bytes, MADV_NOHUGEPAGE);
        for (size_t at = 0; at < bytes; at += 4096)
            pages[at] = 1;
        munmap((void *)pages, bytes);
    }
}

STEP void call_kernel(void)
{
    static char bytes[1 << 16];
    FOR_A_WHILE
        syscall(SYS_getrandom, bytes, sizeof(bytes), 0);
}

STEP void doze(void)
{
    for (int i = 0; i < 4; i++)
        usleep(100000);
    sink = 0;
}

STEP void move_bytes(void)
{
    static char megabyte[1000000];
    int file = open("/dev/zero", O_RDWR);
    for (int i = 0; i < 3; i++)
        if (write(file, megabyte, sizeof(megabyte)) < 0 ||
            (i && read(file, megabyte, sizeof(megabyte)) < 0))
            abort();
    close(file);
}

STEP void grow(void)
{
    const size_t bytes = 64 << 20;
    volatile char *memory = malloc(bytes);
    for (size_t at = 0; at < bytes; at += 4096)
        memory[at] = 1;
    free((void *)memory);
}

/* The agent looks at threads ten times a second, and must meet each while all are there. */
static void *run_worker(void *all_done)
{
    compute();
    compute();
    pthread_barrier_wait(all_done);
    return NULL;
}

STEP void join_workers(void)
{
    pthread_t workers[3];
    pthread_barrier_t all_done;
    pthread_barrier_init(&all_done, NULL, 3);
    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, run_worker, &all_done);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
}

static void *run_team(void *unused)
{
    join_workers();
    return unused;
}

STEP void crowd(void)
{
    pthread_t leader;
    pthread_create(&leader, NULL, run_team, NULL);
    compute();
    compute();
    pthread_join(leader, NULL);
}

/* Advances the counter of a made-up energy meter by 50 J. */
STEP void use_energy(void)
{
    FILE *file = fopen("/sys/class/powercap/intel-rapl:0/energy_uj", "r+");
    fputs("60000000", file);
    fclose(file);
}

static void pause_recording(void)
{
    MPI_Pcontrol(0);
}

static void resume_recording(void)
{
    MPI_Pcontrol(1);
}

static void die(void)
{
    raise(SIGKILL);
}

#define NAMED(step) \
    {               \
#step, step \
    }
static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {NAMED(compute),
             NAMED(print),
             NAMED(fault),
             NAMED(call_kernel),
             NAMED(doze),
             NAMED(move_bytes),
             NAMED(grow),
             NAMED(join_workers),
             NAMED(crowd),
             NAMED(use_energy),
             NAMED(pause_recording),
             NAMED(resume_recording),
             NAMED(die)};

int main(int argc, char **argv)
{
    int granted;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
            if (!strcmp(argv[word], steps[i].name)) {
                mproof_phase_begin(steps[i].name);
                steps[i].run();
                mproof_phase_end(steps[i].name);
            }
    return MPI_Finalize();
}
