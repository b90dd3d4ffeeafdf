/* Jobs that hand work to other processes. Each worker uses WORK_SECONDS of CPU time. */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#define WORK_SECONDS 0.15

static const char *program;
static int go[2], done[2];

static void compute(void)
{
    struct rusage usage;
    do {
        work(1000000);
        getrusage(RUSAGE_SELF, &usage);
    } while (usage.ru_utime.tv_sec + 1e-6 * usage.ru_utime.tv_usec < WORK_SECONDS);
}

static pid_t in_child(void (*run)(void))
{
    pid_t child = fork();
    if (!child) {
        run();
        _exit(0);
    }
    return child;
}

static void compute_in_child(void)
{
    waitpid(in_child(compute), NULL, 0);
}

/* Works when it is told to, and lives until the rank has ended. */
static void serve(void)
{
    char byte;
    close(go[1]);
    while (read(go[0], &byte, 1) == 1) {
        compute();
        CHECK(write(done[1], "", 1) == 1);
    }
}

static void serve_in_child(void)
{
    pid_t child = in_child(serve);
    close(go[1]);
    waitpid(child, NULL, 0);
}

static void use_server(void)
{
    char byte;
    CHECK(write(go[1], "", 1) == 1 && read(done[0], &byte, 1) == 1);
}

static void reaped(void)
{
    start();
    compute_in_child();
}

static void not_reaped(void)
{
    siginfo_t info;
    start();
    CHECK(!waitid(P_PID, in_child(compute), &info, WEXITED | WNOWAIT));
}

static void *fork_and_stay(void *unused)
{
    in_child(serve);
    pause();
    return unused;
}

static void running_child_of_a_thread(void)
{
    pthread_t thread;
    start_at(MPI_THREAD_FUNNELED);
    pthread_create(&thread, NULL, fork_and_stay, NULL);
    use_server();
}

static void running_grandchild(void)
{
    start();
    in_child(serve_in_child);
    use_server();
}

static void through_a_shell(void)
{
    char command[4096];
    start();
    snprintf(command, sizeof command, "'%s' compute; true", program);
    CHECK(!system(command));
}

static void older_than_mpi(void)
{
    in_child(serve);
    start();
    use_server();
}

static void exit_without_finalize(void)
{
    reaped();
    exit(0);
}

static void killed(void)
{
    reaped();
    raise(SIGKILL);
}

static void discarded(void)
{
    start();
    signal(SIGCHLD, SIG_IGN);
    compute_in_child();
}

/* As a subreaper, the rank becomes the parent of the agent too. */
static void trivial(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    compute_in_child();
    in_child(serve);
    use_server();
    start();
    CHECK(!system("mkdir -p folder"));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"compute", compute},
        {"reaped", reaped},
        {"not_reaped", not_reaped},
        {"running_child_of_a_thread", running_child_of_a_thread},
        {"running_grandchild", running_grandchild},
        {"through_a_shell", through_a_shell},
        {"older_than_mpi", older_than_mpi},
        {"exit_without_finalize", exit_without_finalize},
        {"killed", killed},
        {"discarded", discarded},
        {"trivial", trivial},
    };
    CHECK(argc == 2 && !pipe(go) && !pipe(done));
    program = argv[0];
    return run_scenario(scenarios, COUNT(scenarios), argv[1]);
}
