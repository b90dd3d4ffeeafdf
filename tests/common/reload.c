/*
 * Usage: reload HOW ROUNDS NAME... In each round it opens ./NAME.so, calls NAME once more than the
 * one before it, and closes it. It prints the addresses, to show that they were the same.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *how;
static void *host;
static long busy_clocks; /* in each callback, so that samples meet it */

/* Its call site is the program's, and only its caller tells the libraries apart. */
static int callback(void)
{
    for (clock_t until = clock() + busy_clocks; clock() < until;)
        for (volatile int i = 0; i < 1000 * busy_clocks; i++)
            continue;
    int value = 0;
    return MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) + value;
}

static void *open_library(const char *name)
{
    char path[64], command[128];
    snprintf(path, sizeof(path), "./%s.so", name);
    if (!strcmp(how, "rebuilt")) {
        snprintf(command, sizeof(command), "cp -p %s same.so", path);
        return system(command) ? NULL : dlopen("./same.so", RTLD_NOW);
    }
    if (!strcmp(how, "dlmopen"))
        return dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    return host ? ((void *(*)(const char *))dlsym(host, "host_open"))(path)
                : dlopen(path, RTLD_NOW);
}

static void *close_library(void *library)
{
    int (*close)(void *) = host ? (int (*)(void *))dlsym(host, "host_close") : dlclose;
    if (close(library) != 0)
        abort();
    return NULL;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void in_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    how = argv[1];
    busy_clocks = CLOCKS_PER_SEC / 10 / strtol(argv[2], NULL, 10);
    in_thread(do_nothing, NULL); /* maps the stack that later threads use again */
    if (!strcmp(how, "deepbind"))
        host = dlopen("./host.so", RTLD_NOW | RTLD_DEEPBIND);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
        for (int i = 3; i < argc; i++) {
            void *library = open_library(argv[i]);
            void (*kernel)(int (*)(MPI_Comm), int (*)(void), MPI_Comm) = dlsym(library, argv[i]);
            printf("%s %p\n", argv[i], (void *)kernel);
            for (int call = 2; call < i; call++)
                kernel(MPI_Barrier, callback, MPI_COMM_WORLD);
            if (!strcmp(how, "thread"))
                in_thread(close_library, library);
            else
                close_library(library);
        }
    return MPI_Finalize();
}
