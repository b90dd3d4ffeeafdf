/* Threads and processes. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../cpu_time.h"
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

enum {
    WAYS_TO_SEND = 3,
    TRANSFERS = WAYS_TO_SEND + 2,
    LOAD_BYTES = 1 << 20,
};

static int halfway[TRANSFERS][2];
static char load[LOAD_BYTES], received[TRANSFERS][LOAD_BYTES];

static void *transfer_load(void *argument)
{
    long way = (long)argument;
    int file = halfway[way][0];
    char *bytes = way < WAYS_TO_SEND ? load : received[way];
    struct iovec pieces[] = {{bytes, 7},
                             {bytes + 7, LOAD_BYTES / 2 - 7},
                             {NULL, 0},
                             {bytes + LOAD_BYTES / 2, LOAD_BYTES / 2}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 4};
    waiting++;
    CHECK(LOAD_BYTES == (way == 0   ? write(file, bytes, LOAD_BYTES)
                         : way == 1 ? writev(file, pieces, 4)
                         : way == 2 ? sendmsg(file, &message, 0)
                         : way == 3 ? recv(file, bytes, LOAD_BYTES, MSG_WAITALL)
                                    : recvmsg(file, &message, MSG_WAITALL)));
    return NULL;
}

static void start_transfers(void)
{
    for (int i = 0; i < LOAD_BYTES; i++)
        load[i] = (char)(i % 251);
    for (long way = 0; way < TRANSFERS; way++) {
        CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, halfway[way]));
        CHECK(way < WAYS_TO_SEND || write(halfway[way][1], load, 10) == 10);
        CHECK(!pthread_create(&pool[way], NULL, transfer_load, (void *)way));
    }
    while (waiting < TRANSFERS)
        sched_yield();
}

/* Calls that are half done when their threads are taken over do not return short. */
static void old_transfers(void)
{
    usleep(10000);
    for (int way = 0; way < TRANSFERS; way++) {
        if (way < WAYS_TO_SEND)
            CHECK(recv(halfway[way][1], received[way], LOAD_BYTES, MSG_WAITALL) == LOAD_BYTES);
        else
            CHECK(write(halfway[way][1], load + 10, LOAD_BYTES - 10) == LOAD_BYTES - 10);
        CHECK(!pthread_join(pool[way], NULL) && !memcmp(received[way], load, LOAD_BYTES));
    }
}

enum {
    LONG_CALLS = 4,
    LONG_BYTES = 8 << 20
};

static void *make_long_calls(void *argument)
{
    static char bytes[LONG_BYTES];
    long way = (long)argument;
    int file = way < 2 ? open(way ? "/dev/zero" : "/dev/urandom", O_RDONLY) : memfd_create("", 0);
    CHECK(file >= 0 && (way < 2 || !ftruncate(file, LONG_BYTES)));
    waiting++;
    do
        CHECK(LONG_BYTES == (way < 2    ? read(file, bytes, LONG_BYTES)
                             : way == 2 ? getrandom(bytes, LONG_BYTES, 0)
                                        : sendfile(halfway[0][0], file, &(off_t){0}, LONG_BYTES)));
    while (!awake);
    return NULL;
}

static void *preempt_often(void *unused)
{
    CHECK(!prctl(PR_SET_TIMERSLACK, 1));
    while (!awake)
        usleep(20);
    return unused;
}

/* Turns of a few microseconds must not pass for those of a thread that only yields. */
static void start_long_calls(void)
{
    for (int i = 0; i < LONG_CALLS; i++)
        CHECK(!pthread_create(&pool[LONG_CALLS + i], NULL, preempt_often, NULL));
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, halfway[0]));
    for (long way = 0; way < LONG_CALLS; way++)
        CHECK(!pthread_create(&pool[way], NULL, make_long_calls, (void *)way));
    while (waiting < LONG_CALLS)
        usleep(100);
}

/* Any signal would end these calls early, whether they run or sleep. */
static void old_long_calls(void)
{
    awake = 1;
    for (long bytes = 0; bytes < LONG_BYTES; bytes += LOAD_BYTES)
        CHECK(recv(halfway[0][1], load, LOAD_BYTES, MSG_WAITALL) == LOAD_BYTES);
    for (int way = 0; way < 2 * LONG_CALLS; way++)
        CHECK(!pthread_join(pool[way], NULL));
}

static long priority_of_this_thread(void)
{
    return syscall(SYS_ioprio_get, 1, 0);
}

/* Each starts the next, so that one is being born at any moment of MPI_Init. The last few work. */
static void *pass_on(void *unused)
{
    static _Atomic int born_awake;
    pthread_t next;
    CHECK(!pthread_detach(pthread_self()));
    int place = awake ? ++born_awake : 0;
    work(place ? 1000 : 0);
    if (place < WAYS_TO_WAIT)
        CHECK(!pthread_create(&next, NULL, pass_on, NULL));
    waiting += place > 0;
    return unused;
}

static long first_priority;

static void start_chain(void)
{
    first_priority = priority_of_this_thread();
    CHECK(!pthread_create(pool, NULL, pass_on, NULL));
}

static void born_during_init(void)
{
    CHECK(priority_of_this_thread() == first_priority);
    for (awake = 1; waiting < WAYS_TO_WAIT;)
        usleep(100);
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

static int start_pool_in_callback(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    warm_up_openmp();
    return MPI_SUCCESS;
}

static void pool_from_callback(void)
{
    int key;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, start_pool_in_callback, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free(&comm);
#pragma omp parallel num_threads(2)
    FOR_CPU_MS (100)
        work(100000);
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

static void lock_memory(void)
{
    if (mlockall(MCL_CURRENT | MCL_FUTURE))
        _Exit(77);
}

/* Prints the resident KiB. */
static void locked_memory(void)
{
#pragma omp parallel num_threads(4)
    work(50000000);
    lock_memory();
    struct rusage used;
    CHECK(!getrusage(RUSAGE_SELF, &used));
    printf("%ld\n", used.ru_maxrss);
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

SCENARIOS(SCENARIO(locked_memory), {"locked_from_the_start", locked_memory, lock_memory},
          {"old_long_calls", old_long_calls, start_long_calls}, {"old_pool", old_pool, start_pool},
          {"old_transfers", old_transfers, start_transfers}, {"openmp", openmp, warm_up_openmp},
          {"address_limit", address_limit, limit_addresses},
          {"born_during_init", born_during_init, start_chain}, SCENARIO(pool_from_callback),
          SCENARIO(short_lived), SCENARIO(cancellation), SCENARIO(children))
