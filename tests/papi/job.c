/* An MPI program that follows a script of steps, each a word and its argument. */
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
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "double.h"

enum {
    POOL_THREADS = 3
};

static pthread_barrier_t pool_barrier;
static pthread_t pool[POOL_THREADS];
static long pool_pages;

/* Against the real kernel, each page counts as one FLOP. */
static void *touch_pages(void *count)
{
    size_t page = (size_t)getpagesize(), bytes = *(long *)count * page;
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < bytes; at += page)
        pages[at] = 1;
    munmap(pages, bytes);
    return NULL;
}

/* Older than MPI_Init, and alive until the end. */
static void *serve_in_pool(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&pool_barrier);
        touch_pages(&pool_pages);
        pthread_barrier_wait(&pool_barrier);
    }
    return unused;
}

static void *churn(void *threads)
{
    for (long one_page = 1, left = *(long *)threads; left; left--) {
        pthread_t thread;
        pthread_create(&thread, NULL, touch_pages, &one_page);
        pthread_join(thread, NULL);
    }
    return NULL;
}

/* Counters are read over and over while threads come and go. */
static void flicker_during_churn(long threads)
{
    pthread_t churner;
    pthread_create(&churner, NULL, churn, &threads);
    while (pthread_tryjoin_np(churner, NULL) != 0) {
        mproof_phase_begin("flicker");
        mproof_phase_end("flicker");
    }
}

/* "SOCKET,AMOUNT,AMOUNT,..." */
static void work(char *text)
{
    struct work done = {.socket = (int)strtol(text, &text, 10)};
    for (int quantity = 0; *text; quantity++)
        done.amounts[quantity] = (double)strtoll(text + 1, &text, 10);
    tell_double(DOUBLE_WORK, &done);
}

/* As a daemon would; then it puts a pipe in every place, whose one byte must still be there. */
static void reuse_descriptors(long milliseconds)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    int ends[2], reused = 0;
    char byte = 0;
    if (pipe2(ends, O_NONBLOCK) || write(ends[1], "x", 1) != 1)
        abort();
    for (int descriptor = 128; descriptor < 8192; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            reused += dup2(ends[0], descriptor) >= 0;
    usleep(1000 * milliseconds);
    mproof_phase_begin("after");
    mproof_phase_end("after");
    for (int descriptor = 128; descriptor < 8192; descriptor++)
        reused -= fcntl(descriptor, F_GETFD) >= 0;
    printf("%s\n", read(ends[0], &byte, 1) == 1 && !reused ? "untouched" : "disturbed");
}

/* Real work, which only the engine sees: 2 FLOPs for each element, and an MPI call after it. */
__attribute__((noinline)) static void sweep(long elements)
{
    static volatile double values[1024];
    for (long i = 0; i < elements; i++)
        values[i % 1024] = values[i % 1024] * 0.5 + 1;
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Real reads too. The pages are never written, so they take no memory. */
__attribute__((noinline)) static void stream(long bytes)
{
    const volatile char *pages = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long at = 0; at < bytes; at += 64)
        (void)pages[at];
}

/* Real writes: one pass that changes each line of a new array. */
__attribute__((noinline)) static void update(long bytes)
{
    volatile char *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long at = 0; at < bytes; at += 64)
        pages[at]++;
}

static void work_in_child(long milliseconds)
{
    if (!fork()) {
        while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
            for (volatile int i = 0; i < 100000; i++)
                continue;
        _exit(0);
    }
    wait(NULL);
}

/* A child that lives while the counters are read very often, and only then touches its pages. */
static void flicker_before_child_works(long pages)
{
    int ends[2];
    if (pipe(ends))
        abort();
    if (!fork()) {
        close(ends[1]);
        if (read(ends[0], &(char){0}, 1) == 0)
            touch_pages(&pages);
        _exit(0);
    }
    for (int i = 0; i < 5000; i++) {
        mproof_phase_begin("flicker");
        mproof_phase_end("flicker");
    }
    close(ends[1]);
    wait(NULL);
}

static void take_step(const char *step, char *argument)
{
    char *rest;
    long number = strtol(argument, &rest, 10);
    pthread_t thread;
    if (!strcmp(step, "begin")) {
        mproof_phase_begin(argument);
    } else if (!strcmp(step, "end")) {
        mproof_phase_end(argument);
    } else if (!strcmp(step, "work")) {
        work(argument);
    } else if (!strcmp(step, "sabotage")) {
        tell_double(DOUBLE_SABOTAGE, &(struct sabotage){(int)number, strtol(rest + 1, NULL, 10)});
    } else if (!strcmp(step, "await")) {
        await_reading(number ? DOUBLE_RANK_COUNTS : DOUBLE_AGENT_COUNTS);
    } else if (!strcmp(step, "sleep")) {
        usleep(1000 * number);
    } else if (!strcmp(step, "allreduce")) {
        for (long i = 0, sum = 0; i < number; i++)
            MPI_Allreduce(&i, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    } else if (!strcmp(step, "sweeps")) {
        for (long i = 0; i < number; i++)
            sweep(strtol(rest + 1, NULL, 10));
    } else if (!strcmp(step, "stream")) {
        stream(number);
    } else if (!strcmp(step, "update")) {
        update(number);
    } else if (!strcmp(step, "child")) {
        work_in_child(number);
    } else if (!strcmp(step, "late-child")) {
        flicker_before_child_works(number);
    } else if (!strcmp(step, "flicker")) {
        for (long i = 0; i < number; i++) {
            mproof_phase_begin("flicker");
            if (*rest)
                work(rest + 1);
            mproof_phase_end("flicker");
        }
    } else if (!strcmp(step, "pcontrol")) {
        MPI_Pcontrol((int)number, NULL);
    } else if (!strcmp(step, "pool")) {
        pool_pages = number;
        pthread_barrier_wait(&pool_barrier);
        pthread_barrier_wait(&pool_barrier);
    } else if (!strcmp(step, "thread")) {
        pthread_create(&thread, NULL, touch_pages, &number);
        pthread_join(thread, NULL);
    } else if (!strcmp(step, "churn")) {
        flicker_during_churn(number);
    } else if (!strcmp(step, "reuse")) {
        reuse_descriptors(number);
    } else if (!strcmp(step, "move")) {
        const char *from = strsep(&argument, ":");
        rename(from, argument);
    } else if (!strcmp(step, "raise")) {
        raise((int)number);
    } else {
        abort();
    }
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&pool_barrier, NULL, POOL_THREADS + 1);
    for (int i = 0; i < POOL_THREADS && getenv("JOB_HAS_POOL"); i++)
        pthread_create(&pool[i], NULL, serve_in_pool, NULL);
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i + 1 < argc; i += 2)
        if (strcmp(argv[i], "only") != 0)
            take_step(argv[i], argv[i + 1]);
        else if (strtol(argv[i + 1], NULL, 10) != rank)
            i += 2;
    MPI_Finalize();
    return 0;
}
