/* Most signals stay blocked: the agent ends when its ranks have, not when they are told to. */
#include "agent/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "common/status.h"
#include "wrapper/node/protocol.h"

static void point_at_nothing(int stream)
{
    int nothing = open("/dev/null", O_RDWR);
    if (nothing >= 0 && nothing != stream) {
        dup2(nothing, stream);
        close(nothing);
    }
}

static void close_inherited_files(void)
{
    DIR *files = opendir("/proc/self/fd");
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > MPROOF_LISTENER_FD && file != dirfd(files))
            close(file);
    }
    if (files)
        closedir(files);
}

/* A periodic timer goes on only while its signal is handled. */
static void on_continue(int number)
{
    (void)number;
}

/* An agent that was stopped and forgotten would keep the launcher waiting for ever. */
static void keep_continuing(void)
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

void mproof_process_detach(const char *start_folder)
{
    point_at_nothing(STDIN_FILENO);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            point_at_nothing(stream);
    close_inherited_files();
    if (chdir(start_folder) != 0)
        mproof_say("cannot return to %s, where the job began", start_folder);

    cpu_set_t all[MPROOF_MOST_CPUS / CPU_SETSIZE];
    memset(all, 0xff, sizeof(all));
    sched_setaffinity(0, sizeof(all), all);
    /* These limits were meant for one rank, and the agent holds files and mappings of all. */
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_AS);
    keep_continuing();

    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGCONT);
    sigaddset(&own, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &own, NULL);
}

void mproof_process_release_streams(void)
{
    point_at_nothing(STDOUT_FILENO);
    point_at_nothing(STDERR_FILENO);
}

bool mproof_process_was_warned(void)
{
    sigset_t warnings;
    sigemptyset(&warnings);
    sigaddset(&warnings, SIGTERM);
    sigaddset(&warnings, SIGINT);
    sigaddset(&warnings, SIGHUP);
    sigaddset(&warnings, SIGUSR1);
    return sigtimedwait(&warnings, NULL, &(struct timespec){0}) > 0;
}
