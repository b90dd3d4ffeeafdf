/* The kernel's POSIX timers, without the C library's bookkeeping. */
#include "wrapper/engine/cpu_timer.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "wrapper/engine/system.h"
#include "wrapper/process/threads.h"

bool mproof_cpu_timers_are_unobtrusive(void)
{
    struct utsname system;
    char *rest;
    uname(&system);
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && strtol(rest + 1, NULL, 10) >= 10);
}

int mproof_cpu_timer_start(int32_t tid, int64_t period_ns, void *value)
{
    /* A timer that is due already would fire from this call, in the midst of the thread's own. */
    const long first_ns = 50000;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ENGINE_SIGNAL};
    event.sigev_value.sival_ptr = value;
    event._sigev_un._tid = tid;
    struct itimerspec when = {.it_value.tv_nsec = first_ns, .it_interval.tv_nsec = period_ns};
    int timer = NO_TIMER;
    if (mproof_syscall(SYS_timer_create, mproof_thread_cpu_clock(tid), &event, &timer))
        return NO_TIMER;
    if (mproof_syscall(SYS_timer_settime, timer, 0, &when, NULL))
        mproof_cpu_timer_stop(&timer);
    return timer;
}

void mproof_cpu_timer_stop(int *timer)
{
    if (*timer != NO_TIMER)
        mproof_syscall(SYS_timer_delete, *timer);
    *timer = NO_TIMER;
}
