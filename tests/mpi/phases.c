/* Jobs with marked phases, whose work is known exactly. */
#include <mproof.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

#define NOINLINE __attribute__((noinline))

static void phase(const char *name, long flops)
{
    mproof_phase_begin(name);
    work(flops);
    mproof_phase_end(name);
}

static void recurse(int depth)
{
    mproof_phase_begin("recursive");
    work(10);
    if (depth > 1)
        recurse(depth - 1);
    mproof_phase_end("recursive");
}

static void nested(void)
{
    char reused[16];
    phase("before", 5);
    mproof_phase_begin("whole");
    start();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 4; i++) {
        mproof_phase_begin("outer");
        work(1000);
        phase("inner", 100);
        MPI_Barrier(MPI_COMM_WORLD);
        mproof_phase_end("outer");
        snprintf(reused, sizeof reused, "step %d", (i + rank) % 2);
        phase(reused, 7);
    }
    recurse(1000);
    phase(rank ? "only on 1" : "only on 0", 3);
    MPI_Finalize();
    mproof_phase_end("whole");
}

static void phase_within(const char *outer, const char *inner)
{
    mproof_phase_begin(outer);
    phase(inner, 100);
    mproof_phase_end(outer);
}

static void several_parents(void)
{
    start();
    phase_within("smooth", "halo");
    phase_within("residual", "halo");
    phase_within(rank ? "write" : "read", "file");
    phase_within("solve", "dot");
    phase_within("solve", "dot");
    MPI_Finalize();
}

static void one_rank_marks(void)
{
    start();
    if (rank == 1)
        phase("marked", 10);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void mismatched(void)
{
    start();
    mproof_phase_begin("a");
    work(1);
    mproof_phase_begin("b");
    work(20);
    mproof_phase_end("a");
    work(300);
    mproof_phase_end("b");
    mproof_phase_end("never begun");
    mproof_phase_end("b");
    phase(NULL, 0);
    mproof_phase_begin("never ended");
    work(4000);
}

static void many_names(void)
{
    char name[2000];
    start();
    memset(name, 'x', sizeof name - 1);
    name[sizeof name - 1] = '\0';
    phase(name, 1);
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        phase(name, 1);
    }
}

static void deep(void)
{
    char name[16];
    start();
    for (int i = -300; i < 300; i++) {
        snprintf(name, sizeof name, "level %d", i < 0 ? 300 + i : 299 - i);
        (i < 0 ? mproof_phase_begin : mproof_phase_end)(name);
    }
    phase("after", 9);
}

static void *mark_in_thread(void *unused)
{
    for (int i = 0; i < 200; i++)
        phase("threaded", 50);
    return unused;
}

static void threads(void)
{
    pthread_t ids[64];
    start_at(MPI_THREAD_FUNNELED);
    mproof_phase_begin("outer");
    for (int i = 0; i < COUNT(ids); i++)
        pthread_create(&ids[i], NULL, mark_in_thread, NULL);
    for (int i = 0; i < COUNT(ids); i++)
        pthread_join(ids[i], NULL);
    mproof_phase_end("outer");
}

static void mark_in_handler(int signal)
{
    static int signals;
    phase("handler", 0);
    if (++signals == 200)
        MPI_Abort(MPI_COMM_WORLD, signal);
}

static void interrupted(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL); /* for good, in MPI's own threads */
    start();
    phase("loop", 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = mark_in_handler}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    ualarm(100, 100);
    for (;;)
        phase("loop", 0);
}

static void pcontrol(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', page);
    mprotect(pages + page, page, PROT_NONE);
    long job_began = now_us();
    start();
    MPI_Pcontrol(1, "an accident");
    MPI_Pcontrol(1, pages + page - 5);
    MPI_Pcontrol(-1, pages + page);
    MPI_Pcontrol(-1, "another accident");
    MPI_Pcontrol(2);

    long outer_began = now_us();
    MPI_Pcontrol(1, "outer");
    MPI_Pcontrol(1, "inner");
    work(1);
    MPI_Pcontrol(-1, "inner");
    MPI_Pcontrol(5);
    work(20);
    MPI_Pcontrol(-5);
    MPI_Pcontrol(0);
    long paused = -now_us();
    phase("paused", 1000000);
    MPI_Sendrecv_replace(pages, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    usleep(300000);
    paused += now_us();
    MPI_Pcontrol(1, NULL);
    work(300);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(-1, "outer");
    long outer = now_us() - outer_began;
    MPI_Finalize();
    printf("%ld %ld\n", outer - paused, now_us() - job_began - paused);
}

static void leave_open(void)
{
    start();
    phase("closed", 100);
    MPI_Pcontrol(1, "unconfirmed");
    mproof_phase_begin("open");
    work(2000);
    usleep(50000);
}

static void aborts(void)
{
    leave_open();
    MPI_Abort(MPI_COMM_WORLD, 5);
}

static void exits(void)
{
    leave_open();
    exit(5);
}

static void killed(void)
{
    leave_open();
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"nested", nested},
        {"one_rank_marks", one_rank_marks},
        {"mismatched", mismatched},
        {"many_names", many_names},
        {"deep", deep},
        {"threads", threads},
        {"pcontrol", pcontrol},
        {"aborts", aborts},
        {"exits", exits},
        {"killed", killed},
        {"several_parents", several_parents},
        {"interrupted", interrupted},
    };
    (void)argc;
    return run_scenario(scenarios, COUNT(scenarios), argv[1]);
}
