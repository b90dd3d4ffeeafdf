/* An MPI program that counts with PAPI itself, on four counters, and has a profiling timer. */
#include <mpi.h>
#include <papi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "double.h"

static void on_tick(int number)
{
    (void)number;
}

static void multiply(double flops)
{
    struct work work = {.amounts[FLOPS_BY_CLASS] = flops};
    tell_double(DOUBLE_WORK, &work);
}

static void count_with_papi(void)
{
    static const char *const names[] = {"SCALAR_DOUBLE", "SCALAR_SINGLE", "128B_PACKED_DOUBLE",
                                        "128B_PACKED_SINGLE"};
    int set = PAPI_NULL;
    long long counts[4] = {0};
    printf("initialized before: %d\n", PAPI_is_initialized());
    printf("init: %d\n", PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    printf("create: %d\n", PAPI_create_eventset(&set));
    for (int i = 0; i < 4; i++) {
        char name[100];
        snprintf(name, sizeof(name), "skx::FP_ARITH_INST_RETIRED:%s", names[i]);
        printf("add: %d\n", PAPI_add_named_event(set, name));
    }
    printf("start: %d\n", PAPI_start(set));
    multiply(4e6);
    printf("stop: %d\n", PAPI_stop(set, counts));
    printf("counted: %lld\n", counts[0]);
    PAPI_shutdown();
}

int main(void)
{
    struct itimerval timer = {.it_value.tv_sec = 1000};
    struct rlimit limit;
    signal(SIGPROF, on_tick);
    setitimer(ITIMER_PROF, &timer, NULL);
    MPI_Init(NULL, NULL);
    getitimer(ITIMER_PROF, &timer);
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("timer: %d, handler: %d, limit: %ld\n", timer.it_value.tv_sec > 0,
           signal(SIGPROF, SIG_IGN) == on_tick, (long)limit.rlim_cur);

    count_with_papi();
    /* After two of mproof's windows, its scaling has forgotten the time without counters. */
    for (int window = 0; window < 2 && getenv("LD_PRELOAD"); window++) {
        await_reading(DOUBLE_RANK_COUNTS);
        usleep(200000);
    }
    if (getenv("LD_PRELOAD"))
        await_reading(DOUBLE_RANK_COUNTS);
    multiply(96e6);
    MPI_Finalize();
    return 0;
}
