/* Threads and processes. */
#define _GNU_SOURCE
#include <errno.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

enum {
    WAYS_TO_WAIT = 8
};

static pthread_t pool[WAYS_TO_WAIT];
static int wake_pipe[2];
static sem_t wake_semaphore;
static _Atomic int awake, waiting;

static void wait_in_some_way(long way)
{
    struct timespec deadline = {time(NULL) + 100, 0};
    struct epoll_event event = {.events = EPOLLIN};
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(wake_pipe[0], &readable);
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, wake_pipe[0], &event);
    waiting++;
    switch (way) {
    case 0:
        CHECK(poll(&(struct pollfd){wake_pipe[0], POLLIN, 0}, 1, 100000) == 1);
        break;
    case 1:
        CHECK(select(wake_pipe[0] + 1, &readable, NULL, NULL, NULL) == 1);
        break;
    case 2:
        CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
        break;
    case 3:
        CHECK(sem_timedwait(&wake_semaphore, &deadline) == 0);
        break;
    case 4:
        CHECK(sem_wait(&wake_semaphore) == 0);
        break;
    default:
        while (!awake)
            CHECK(way == 5 ? sched_yield() == 0 : usleep(way == 6 ? 1 : 20000) == 0);
    }
}

static void *pool_worker(void *way)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    wait_in_some_way((long)way);
    work(100000);
    return NULL;
}

static void start_pool(void)
{
    CHECK(pipe(wake_pipe) == 0 && sem_init(&wake_semaphore, 0, 0) == 0);
    for (long way = 0; way < WAYS_TO_WAIT; way++)
        CHECK(pthread_create(&pool[way], NULL, pool_worker, (void *)way) == 0);
    while (waiting < WAYS_TO_WAIT)
        sched_yield();
}

static void old_pool(void)
{
    awake = 1;
    CHECK(write(wake_pipe[1], "", 1) == 1 && !sem_post(&wake_semaphore) &&
          !sem_post(&wake_semaphore));
    for (int i = 0; i < WAYS_TO_WAIT; i++)
        pthread_join(pool[i], NULL);
}

static int halfway[2];
static char load[1 << 20];

static void *write_load(void *unused)
{
    waiting++;
    CHECK(write(halfway[0], load, sizeof(load)) == sizeof(load));
    return unused;
}

static void *receive_two(void *unused)
{
    char two[2];
    waiting++;
    CHECK(recv(halfway[0], two, 2, MSG_WAITALL) == 2);
    return unused;
}

static void start_transfers(void)
{
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, halfway) && write(halfway[1], "", 1) == 1);
    CHECK(!pthread_create(&pool[0], NULL, write_load, NULL) &&
          !pthread_create(&pool[1], NULL, receive_two, NULL));
    while (waiting < 2)
        sched_yield();
}

/* Calls that are half done when their threads are taken over do not return short. */
static void old_transfers(void)
{
    usleep(10000);
    CHECK(write(halfway[1], "", 1) == 1 &&
          recv(halfway[1], load, sizeof(load), MSG_WAITALL) == sizeof(load));
    CHECK(!pthread_join(pool[0], NULL) && !pthread_join(pool[1], NULL));
}

static void *brief_worker(void *argument)
{
    work(5000);
    if ((long)argument % 2)
        pthread_exit(argument);
    return argument;
}

/* More in all than the engine can hold at once, on the smallest stacks. */
static void short_lived(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    CHECK(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    for (int round = 0; round < 75; round++) {
        for (long i = 0; i < WAYS_TO_WAIT; i++)
            CHECK(pthread_create(&pool[i], &small, brief_worker, (void *)i) == 0);
        for (long i = 0; i < WAYS_TO_WAIT; i++) {
            void *result;
            CHECK(pthread_join(pool[i], &result) == 0 && result == (void *)i);
        }
    }
}

static void clean_up(void *argument)
{
    work((long)argument);
}

static void *wait_for_cancellation(void *asynchronously)
{
    pthread_cleanup_push(clean_up, (void *)777);
    work(1000);
    if (asynchronously)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (waiting = 1;;)
        if (!asynchronously)
            pause();
    pthread_cleanup_pop(0);
}

static void cancellation(void)
{
    for (long i = 0; i < 6; i++) {
        void *result;
        waiting = 0;
        CHECK(pthread_create(pool, NULL, wait_for_cancellation, (void *)(i % 2)) == 0);
        while (!waiting)
            sched_yield();
        CHECK(!pthread_cancel(*pool) && !pthread_join(*pool, &result) &&
              result == PTHREAD_CANCELED);
    }
    CHECK(flops_done == 6L * 1777);
}

static void warm_up_openmp(void)
{
#pragma omp parallel num_threads(2)
    waiting++;
}

/* One worker is older than MPI_Init and one is not. Thread t does t + 1 shares of each phase. */
static void openmp(void)
{
    for (int round = 0; round < 20; round++) {
        const char *name = round % 2 ? "odd" : "even";
        mproof_phase_begin(name);
#pragma omp parallel num_threads(3)
        work((omp_get_thread_num() + 1L) * (round % 2 ? 300000 : 100000));
        mproof_phase_end(name);
    }
}

static void limit_addresses(void)
{
    CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){4L << 30, 4L << 30}));
}

/* The engine leaves most of `ulimit -v` to the program. */
static void address_limit(void)
{
#pragma omp parallel num_threads(8)
    work(100000);
    CHECK(mmap(NULL, 3L << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static int status_of(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* What a child does is not the rank's work. */
static void children(void)
{
    pid_t child = fork();
    if (!child) {
        work(12345);
        raise(SIGWINCH);
        _exit(3);
    }
    CHECK(status_of(child) == 3);
    child = vfork(); // NOLINT: programs do use it
    if (!child) {
        execl("/bin/sh", "sh", "-c", "exit 4", NULL);
        _exit(1);
    }
    CHECK(status_of(child) == 4);
    CHECK(WEXITSTATUS(system("exit 5")) == 5); // NOLINT: so too
    CHECK(execl("/no/such/program", "", NULL) == -1 && errno == ENOENT);
}

SCENARIOS({"old_pool", old_pool, start_pool}, {"old_transfers", old_transfers, start_transfers},
          {"openmp", openmp, warm_up_openmp}, {"address_limit", address_limit, limit_addresses},
          SCENARIO(short_lived), SCENARIO(cancellation), SCENARIO(children))
