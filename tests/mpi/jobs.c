/* Jobs that do the things which trip up profilers. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fenv.h>
#include <mproof.h>
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

enum {
    THREADS = 8,
    ROUNDS = 2000,
};

static void barriers(void)
{
    start();
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d of %d\n", rank, ranks);
}

static void *talk_to_self(void *comm_pointer)
{
    MPI_Comm comm = *(MPI_Comm *)comm_pointer;
    char in[64], out[64] = {0};
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request request;
        MPI_Irecv(in, 64, MPI_CHAR, 0, 0, comm, &request);
        MPI_Send(out, i % 8, MPI_CHAR, 0, 0, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Barrier(comm);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    MPI_Comm comms[THREADS];
    start_at(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    /* The main thread is busy in MPI when the others turn up. */
    for (int i = 1; i < THREADS; i++)
        pthread_create(&ids[i], NULL, talk_to_self, &comms[i]);
    talk_to_self(&comms[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static pthread_barrier_t all_started;

struct talker {
    pthread_t id;
    int tag, in;
    MPI_Request request;
};

static void *talk_in_crowd(void *self)
{
    struct talker *talker = self;
    MPI_Irecv(&talker->in, 1, MPI_INT, 0, talker->tag, MPI_COMM_WORLD, &talker->request);
    pthread_barrier_wait(&all_started);
    MPI_Send(&rank, 1, MPI_INT, 0, talker->tag, MPI_COMM_WORLD);
    return NULL;
}

/* More threads than there are slots, whose receives the main thread completes. */
static void crowd(void)
{
    static struct talker talkers[300];
    start_at(MPI_THREAD_MULTIPLE);
    pthread_barrier_init(&all_started, NULL, COUNT(talkers));
    for (int i = 0; i < COUNT(talkers); i++) {
        talkers[i].tag = i;
        pthread_create(&talkers[i].id, NULL, talk_in_crowd, &talkers[i]);
    }
    for (int i = 0; i < COUNT(talkers); i++) {
        pthread_join(talkers[i].id, NULL);
        MPI_Wait(&talkers[i].request, MPI_STATUS_IGNORE);
    }
}

static void end_this_thread(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    pthread_exit(NULL);
}

static void *fail_to_send(void *unused)
{
    MPI_Send(&rank, 1, MPI_INT, ranks, 0, MPI_COMM_WORLD);
    return unused;
}

static void thread_ends_inside(void)
{
    pthread_t id;
    MPI_Errhandler handler;
    start_at(MPI_THREAD_SERIALIZED);
    MPI_Comm_create_errhandler(end_this_thread, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    pthread_create(&id, NULL, fail_to_send, NULL);
    pthread_join(id, NULL);
    usleep(200000);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    int sum, finalized;
    MPI_Finalized(&finalized);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("callback %d %d\n", sum, finalized);
    return MPI_SUCCESS;
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int flag;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

static void callbacks(void)
{
    int key, sum, finalized;
    MPI_Comm copy;
    MPI_Op op;
    start();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_attr(copy, key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(&ranks, &sum, 1, MPI_INT, op, copy);
    MPI_Op_free(&op);
    MPI_Comm_free(&copy);
    MPI_Finalize();
    MPI_Finalized(&finalized);
    printf("%d %d\n", sum, finalized);
}

/* Receives that have been cut short before they are waited for. Libraries differ in what they say.
 */
static void truncation(void)
{
    int in, out[8] = {0};
    MPI_Request request;
    start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int persistent = 0; persistent < 2; persistent++) {
        (persistent ? MPI_Recv_init : MPI_Irecv)(&in, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD,
                                                 &request);
        if (persistent)
            MPI_Start(&request);
        MPI_Ssend(out, COUNT(out), MPI_INT, !rank, 0, MPI_COMM_WORLD);
        for (int done = 0; !done;)
            MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        printf("%d\n", MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
    }
}

static void children(void)
{
    char line[16];
    int status;
    start();
    CHECK(system("exit 3") == 3 << 8);
    FILE *pipe = popen("echo piped | cat", "r");
    CHECK(fgets(line, sizeof line, pipe) && !strcmp(line, "piped\n") && pclose(pipe) == 0);
    for (int execs = 0; execs < 2; execs++) {
        mproof_phase_begin("parent");
        pid_t child = fork();
        if (!child) {
            mproof_phase_begin("child");
            work(1000000);
            mproof_phase_end("child");
            mproof_phase_end("parent");
            if (execs)
                execlp("true", "true", NULL);
            exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        work(500);
        mproof_phase_end("parent");
    }
}

/* The MPI library is taken as it is: what it leaves is printed, to be compared with a native run.
 */
static void process_state(void)
{
    start();
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    errno = EDOM;
    for (int i = 0, sum; i < 2000; i++)
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d %d %d\n", errno, fegetround(), fetestexcept(FE_ALL_EXCEPT));
    errno = EDOM;
    MPI_Pcontrol(1, (char *)8);
    mproof_phase_begin("sleep");
    CHECK(errno == EDOM && !dlerror());
    CHECK(!usleep(30000) && !poll(NULL, 0, 30));
    mproof_phase_end("sleep");
    CHECK(fegetround() == FE_UPWARD && fegetexcept() == (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}

static void sessions(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Session first, second;
    MPI_Group group;
    MPI_Comm comm;
#if MPI_SUBVERSION > 0 || MPI_VERSION > 4 /* MPICH 4.0 crashes when it starts again */
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &first);
    MPI_Session_finalize(&first);
    work(1000);
#endif
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &first);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &second);
    MPI_Session_finalize(&first);
    MPI_Group_from_session_pset(second, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Sendrecv_replace(&ranks, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&second);
    printf("rank %d has sessions\n", rank);
    work(1000);
    fflush(stdout);
    if (rank == 1)
        _exit(0);
#endif
}

/* Rank 1 is late, for each of several ways to wait; then both move much data without waiting. */
static void waiting(void)
{
    static char block[8 << 20];
    int flag = 0;
    MPI_Request request;
    start();
    usleep(50000 * rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Recv(block, 100, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(block, 100, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &request);
        for (int i = 0; i < 20; i++)
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Sendrecv_replace(&flag, 1, MPI_INT, 1, 2, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        usleep(50000);
        MPI_Send(block, 100, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        /* Once this has arrived, rank 0 is sure to be inside its call. */
        MPI_Recv(&flag, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(100000);
        MPI_Send(&flag, 1, MPI_INT, 0, 2, MPI_COMM_WORLD);
        MPI_Send(block, 100, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
    }
    for (int i = 0; i < 20; i++)
        MPI_Sendrecv(block, 4 << 20, MPI_CHAR, 0, 0, block + (4 << 20), 4 << 20, MPI_CHAR, 0, 0,
                     MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void polling(void)
{
    start();
    for (int i = 1, flag; i <= 100000; i++) {
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        if (i % 2000 == 1000)
            usleep(1000);
    }
}

/* Both ranks share one core. The last prints how long it polled. */
static void crowded_out(void)
{
    cpu_set_t core;
    MPI_Request request;
    start();
    int cpu = sched_getcpu();
    MPI_Bcast(&cpu, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CPU_ZERO(&core);
    CPU_SET(cpu, &core);
    CHECK(!sched_setaffinity(0, sizeof core, &core));
    double seconds = -MPI_Wtime();
    work(rank ? 0 : 100000000);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (rank)
        printf("%f\n", seconds + MPI_Wtime());
}

static long resident_kib(void)
{
    char line[256];
    long sum = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "RssAnon:", 8) || !strncmp(line, "RssShmem:", 9))
            sum += strtol(line + 9, NULL, 10);
    fclose(status);
    return sum;
}

static void churn(int rounds)
{
    for (int i = 0, in; i < rounds; i++) {
        MPI_Request requests[2];
        MPI_Comm comm = MPI_COMM_WORLD;
        if (i % 100 == 0)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Irecv(&in, 1, MPI_INT, 0, 0, comm, &requests[0]);
        MPI_Isend(&i, 1, MPI_INT, 0, 0, comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Barrier(comm);
        if (i % 100 == 0)
            MPI_Comm_free(&comm);
    }
}

static void growth(void)
{
    start();
    churn(1000);
    resident_kib();
    long before = resident_kib();
    churn(500000);
    printf("%ld\n", resident_kib() - before);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"barriers", barriers},
        {"threads", threads},
        {"callbacks", callbacks},
        {"truncation", truncation},
        {"crowd", crowd},
        {"crowded_out", crowded_out},
        {"thread_ends_inside", thread_ends_inside},
        {"children", children},
        {"process_state", process_state},
        {"sessions", sessions},
        {"waiting", waiting},
        {"growth", growth},
        {"polling", polling},
    };
    (void)argc;
    return run_scenario(scenarios, COUNT(scenarios), argv[1]);
}
