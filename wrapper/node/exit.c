/* The end of a rank, by exit or by MPI_Abort. */
#include "wrapper/node/exit.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/clock.h"
#include "wrapper/node/socket.h"
#include "wrapper/threads.h"

#define AFTER_SUCCESS_NS INT64_C(30000000000)
/* The other ranks of a failed job are left running for this long at most. */
#define AFTER_FAILURE_NS INT64_C(3000000000)
#define HOLD_SIGNAL SIGURG
#define HOLD_MS 100

static struct {
    struct mproof_link *link;
    pid_t pid;
    pthread_t exiting_thread;
    _Atomic bool holds_threads;
    bool has_finalized;
    bool waits_after_success, waits_after_failure;
} rank;

/* A stream that was redirected to a file is one that the launcher cannot wait for. */
static bool leads_to_launcher(int stream)
{
    struct stat status;
    return fstat(stream, &status) == 0 && (S_ISFIFO(status.st_mode) || isatty(stream));
}

void mproof_node_watch_exit(struct mproof_link *link, const struct mproof_launch *launch)
{
    rank.link = link;
    rank.pid = getpid();
    rank.waits_after_success = !launch->waits_for_output || !(leads_to_launcher(STDOUT_FILENO) ||
                                                              leads_to_launcher(STDERR_FILENO));
    rank.waits_after_failure = !launch->waits_for_output || launch->is_scheduled;
}

static bool has_joined(void)
{
    return rank.link && rank.pid == getpid();
}

static void wake_agent(void)
{
    int connection = mproof_socket_reopen();
    if (connection >= 0)
        close(connection);
}

static void await_save(int64_t longest_ns)
{
    rank.link->has_ended = true;
    wake_agent();
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC), deadline_ns = now_ns + longest_ns;
    for (; now_ns < deadline_ns && now_ns < rank.link->busy_until_ns && !rank.link->is_saved;
         now_ns = mproof_clock_ns(CLOCK_MONOTONIC))
        poll(NULL, 0, 1);
}

void mproof_node_leave(bool finalizing)
{
    int saved_errno = errno;
    rank.has_finalized = finalizing;
    if (has_joined() && !finalizing && rank.waits_after_failure)
        await_save(AFTER_FAILURE_NS);
    else if (has_joined())
        wake_agent();
    errno = saved_errno;
}

static void stand_still(int number)
{
    if (pthread_equal(pthread_self(), rank.exiting_thread)) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    for (;;)
        pause();
}

/*
 * Without the wait the process would be gone, so nothing may change its status any more: neither a
 * launcher that ends the job, a timer, nor a thread that trips over what the destructors have
 * freed.
 */
static void settle_status(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    rank.exiting_thread = pthread_self();
    for (int number = 1; number < NSIG; number++)
        if (number != SIGINT)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = stand_still}, NULL);
}

/* Not for good, since the rest of exit may need a lock that this thread has. */
static void hold(int number)
{
    (void)number;
    if (pthread_equal(pthread_self(), rank.exiting_thread))
        return;
    int saved_errno = errno;
    while (rank.holds_threads)
        poll(NULL, 0, HOLD_MS);
    poll(NULL, 0, HOLD_MS);
    errno = saved_errno;
}

/* Other threads would go on without what the destructors have closed, such as Fortran's units. */
static void await_save_alone(int64_t longest_ns)
{
    pid_t *threads = mproof_threads_list();
    rank.holds_threads = true;
    sigaction(HOLD_SIGNAL, &(struct sigaction){.sa_handler = hold, .sa_flags = SA_RESTART}, NULL);
    for (const pid_t *thread = threads; thread && *thread; thread++)
        syscall(SYS_tgkill, rank.pid, *thread, HOLD_SIGNAL);
    await_save(longest_ns);
    rank.holds_threads = false;
    free(threads);
}

static void wait_at_exit(int status, void *unused)
{
    (void)unused;
    if (!has_joined())
        return;
    bool succeeded = rank.has_finalized && status == 0;
    rank.link->has_succeeded = succeeded;
    if (!(succeeded ? rank.waits_after_success : rank.waits_after_failure))
        return;
    /* Flushes as exit does; fflush would wait for a thread that is blocked in a read. */
    fcloseall();
    settle_status();
    await_save_alone(succeeded ? AFTER_SUCCESS_NS : AFTER_FAILURE_NS);
}

/*
 * A handler from before main runs after the application's handlers and all destructors, so a rank
 * that is killed while it waits has written all its results, those of Fortran's units included.
 */
__attribute__((constructor)) static void wait_last(void)
{
    on_exit(wait_at_exit, NULL);
}
