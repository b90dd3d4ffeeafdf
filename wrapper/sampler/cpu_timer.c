/* The kernel's POSIX timers, without the C library's bookkeeping. */
#include "wrapper/sampler/cpu_timer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/machine.h"
#include "wrapper/process/threads.h"
#include "wrapper/sampler/own_signal.h"

bool mproof_cpu_timers_are_unobtrusive(void)
{
    struct utsname system;
    char *rest;
    uname(&system);
    long major = strtol(system.release, &rest, 10), minor = strtol(rest + 1, NULL, 10);
    return 100 * major + minor >= MPROOF_MACHINE_QUIET_TIMERS;
}

int mproof_cpu_timer_start(int32_t tid, int64_t period_ns, void *value)
{
    /* A timer that is due already would fire from this call, in the midst of the thread's own. */
    const long first_ns = 50000;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = MPROOF_SIGNAL};
    event.sigev_value.sival_ptr = value;
    event._sigev_un._tid = tid;
    struct itimerspec when = {.it_value.tv_nsec = first_ns, .it_interval.tv_nsec = period_ns};
    int timer = NO_TIMER, saved_errno = errno;
    if (syscall(SYS_timer_create, mproof_thread_cpu_clock(tid), &event, &timer))
        timer = NO_TIMER;
    else if (syscall(SYS_timer_settime, timer, 0, &when, NULL))
        mproof_cpu_timer_stop(&timer);
    errno = saved_errno;
    return timer;
}

void mproof_cpu_timer_stop(int *timer)
{
    int stopped = __atomic_exchange_n(timer, NO_TIMER, __ATOMIC_SEQ_CST), saved_errno = errno;
    if (stopped != NO_TIMER)
        syscall(SYS_timer_delete, stopped);
    errno = saved_errno;
}
