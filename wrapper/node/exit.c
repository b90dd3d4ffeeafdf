/*
 * Unless the launcher waits for the agent, a rank that ends waits for its figures to be saved, for
 * a bounded time: a scheduler, or the end of a container, kills the agent once the ranks are gone.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "common/clock.h"
#include "common/status.h"
#include "wrapper/engine/gate.h"
#include "wrapper/node/agent.h"
#include "wrapper/process/threads.h"
#include "wrapper/recording.h"

#define AFTER_SUCCESS_NS INT64_C(30000000000)
/* The other ranks of a failed job are left running for this long at most. */
#define AFTER_FAILURE_NS INT64_C(3000000000)
#define HOLD_SIGNAL SIGURG
#define HOLD_MS 1000

static struct {
    struct mproof_link *link;
    pid_t pid;
    pthread_t exiting_thread;
    _Atomic bool holds_threads;
    bool has_finalized, has_left_engine;
    bool is_scheduled;
} rank;

void mproof_node_watch_exit(struct mproof_link *link, const struct mproof_launch *launch)
{
    rank.link = link;
    rank.pid = getpid();
    rank.is_scheduled = launch->is_scheduled;
}

static bool has_joined(void)
{
    return rank.link && rank.pid == getpid();
}

/* A scheduler ends a failed job without waiting for the launcher. */
static bool must_wait(bool succeeded)
{
    return !rank.link->holds_launcher || (!succeeded && rank.is_scheduled);
}

/* From here on the agent ends soon, so it may hold even a pipe whose reader the rank waits for. */
static void tell_agent(enum mproof_request_kind kind)
{
    mproof_socket_request((struct mproof_request){.kind = kind},
                          mproof_stderr_is_unchanged() ? STDERR_FILENO : -1, NULL);
}

static void await_save(int64_t longest_ns)
{
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC), deadline_ns = now_ns + longest_ns;
    for (; now_ns < deadline_ns && now_ns < rank.link->busy_until_ns && !rank.link->is_saved;
         now_ns = mproof_clock_ns(CLOCK_MONOTONIC))
        poll(NULL, 0, 1);
}

void mproof_node_leave(bool finalizing)
{
    if (!has_joined())
        return;
    int saved_errno = errno;
    rank.has_finalized = finalizing;
    if (rank.has_left_engine) {
        mproof_record->counters.undercounted = true;
        mproof_record_note(mproof_record, "a library's destructor ended MPI, and the work that "
                                          "such destructors did before that was not counted");
    }
    /* The agent dies with a container's first process, which may yet end by _exit or a signal. */
    bool waits = finalizing ? rank.pid == 1 : must_wait(false);
    tell_agent(waits && !finalizing ? MPROOF_REQUEST_END : MPROOF_REQUEST_LEAVE);
    if (waits)
        await_save(AFTER_FAILURE_NS);
    errno = saved_errno;
}

static void park_faulting_thread(int number)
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
 * launcher that ends the job, a timer, nor a thread that uses what the destructors have freed.
 */
static void fix_exit_status(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (int number = 1; number < NSIG; number++)
        if (number != SIGINT && number != HOLD_SIGNAL)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = park_faulting_thread}, NULL);
}

/* The thread goes on a while after the wait, in case the rest of exit needs a lock that it has. */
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

static void send_hold_signal(pid_t thread, void *unused)
{
    (void)unused;
    syscall(SYS_tgkill, rank.pid, thread, HOLD_SIGNAL);
}

/* Other threads would go on without what the destructors have closed, such as Fortran's units. */
static void hold_other_threads(void)
{
    rank.exiting_thread = pthread_self();
    rank.holds_threads = true;
    sigaction(HOLD_SIGNAL, &(struct sigaction){.sa_handler = hold, .sa_flags = SA_RESTART}, NULL);
    mproof_threads_each_until_whole(send_hold_signal, NULL);
}

static void wait_at_exit(int status, void *unused)
{
    (void)unused;
    if (!has_joined())
        return;
    bool succeeded = rank.has_finalized && status == 0;
    rank.link->has_succeeded = succeeded;
    if (!must_wait(succeeded))
        return;
    /* Flushes as exit does; fflush would wait for a thread that is blocked in a read. */
    fcloseall();
    hold_other_threads();
    fix_exit_status();
    tell_agent(MPROOF_REQUEST_END);
    await_save(succeeded ? AFTER_SUCCESS_NS : AFTER_FAILURE_NS);
    rank.holds_threads = false;
}

extern void gfortran_write(void) __asm__("_gfortran_st_write") __attribute__((weak));

/*
 * Fortran's runtime closes all units in a destructor that runs after this one, and a thread that
 * writes between then and the end of the process makes a file such as fort.10. Natively that lasts
 * microseconds. The engine would take milliseconds to translate the rest of exit, so this gate,
 * which runs after the counts were last read, does not return to it.
 */
__attribute__((destructor(101), section("mproof_gates"))) static void finish_exit_natively(void)
{
    MPROOF_GATE_FRAME;
    rank.has_left_engine = gfortran_write && mproof_gate_leave_engine();
}

/*
 * A handler from before main runs after the application's handlers and all destructors, so a rank
 * that is killed while it waits has written all its results, those of Fortran's units included.
 */
__attribute__((constructor)) static void wait_last(void)
{
    on_exit(wait_at_exit, NULL);
}
