/* Most signals stay blocked, so that the agent outlasts the signal that ends its ranks. */
#include "agent/agent.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "common/status.h"
#include "wrapper/node/protocol.h"

static int kept_lines = -1; /* standard error is this file in memory while there is no stream */
static int starter = -1;    /* becomes readable when the rank that started the agent has ended */

static void point_at_nothing(int stream)
{
    int nothing = open("/dev/null", O_RDWR);
    if (nothing >= 0 && nothing != stream) {
        dup2(nothing, stream);
        close(nothing);
    }
}

void mproof_process_release_stream(void)
{
    if (kept_lines >= 0)
        return;
    point_at_nothing(STDERR_FILENO);
    kept_lines = memfd_create("mproof-lines", MFD_CLOEXEC);
    dup2(kept_lines, STDERR_FILENO);
}

void mproof_process_take_stream(int stream)
{
    if (kept_lines < 0 || dup2(stream, STDERR_FILENO) < 0)
        return;
    char text[4096];
    ssize_t length;
    for (off_t done = 0; (length = pread(kept_lines, text, sizeof(text), done)) > 0; done += length)
        (void)!write(STDERR_FILENO, text, length);
    close(kept_lines);
    kept_lines = -1;
}

/* A periodic timer goes on only while its signal is handled. */
static void on_continue(int number)
{
    (void)number;
}

/* An agent that was left stopped would hold up the launcher, so it sends itself SIGCONT. */
static void resume_periodically(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct timespec period = {.tv_sec = 5};
    signal(SIGCONT, on_continue);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}

static void raise_limit(int resource)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
}

int mproof_process_open(pid_t process)
{
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, process, 0);
#else
    return -1;
#endif
}

void mproof_process_detach(const char *start_folder)
{
    point_at_nothing(STDIN_FILENO);
    point_at_nothing(STDOUT_FILENO);
    mproof_close_from(MPROOF_LISTENER_FD + 1);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        mproof_process_release_stream();
    starter = mproof_process_open(mproof_socket_peer(MPROOF_LISTENER_FD));
    if (chdir(start_folder) != 0)
        mproof_say("cannot return to %s, where the job began", start_folder);

    cpu_set_t all[MPROOF_MOST_CPUS / CPU_SETSIZE];
    memset(all, 0xff, sizeof(all));
    sched_setaffinity(0, sizeof(all), all);
    /* These limits were meant for one rank, and the agent holds files and mappings of all. */
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_AS);
    resume_periodically();

    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGCONT);
    sigaddset(&own, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &own, NULL);
}

/*
 * A subreaper above the rank that started the agent may have adopted the agent. If it waits for
 * just one child, it must get the rank and its exit code, so the agent ends last.
 */
void mproof_process_end(void)
{
    bool waits = dup2(starter, STDIN_FILENO) >= 0;
    mproof_close_from(STDOUT_FILENO);
    while (waits && poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1) < 0)
        continue;
    _exit(EXIT_SUCCESS); /* the saver may still be inside a library */
}

bool mproof_process_got_signal(void)
{
    sigset_t warnings;
    sigemptyset(&warnings);
    sigaddset(&warnings, SIGTERM);
    sigaddset(&warnings, SIGINT);
    sigaddset(&warnings, SIGHUP);
    sigaddset(&warnings, SIGUSR1);
    return sigtimedwait(&warnings, NULL, &(struct timespec){0}) > 0;
}
