/* What the kernel says of this process's threads. The rules of files.h hold. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/*
 * Calls `visit` for each thread, the caller included, oldest first. The kernel's list breaks off at
 * a thread that ends just then. False if it cannot be read at all.
 */
bool mproof_threads_each(void (*visit)(pid_t tid, void *argument), void *argument);

/* Lists them again until none is missing, and so may visit a thread several times. */
void mproof_threads_each_until_whole(void (*visit)(pid_t tid, void *argument), void *argument);

/* The clock of the processor time that a thread has used, as pthread_getcpuclockid names it. */
static inline clockid_t mproof_thread_cpu_clock(pid_t tid)
{
    const unsigned scheduled_time_of_thread = 6;
    return (clockid_t)(~(unsigned)tid << 3 | scheduled_time_of_thread);
}

/* That clock's reading; 0 if the thread has ended. */
int64_t mproof_thread_cpu_ns(pid_t tid);

bool mproof_thread_blocks_signal(pid_t tid, int number);

struct mproof_blocked_call {
    long number;
    uintptr_t arguments[6];
    uintptr_t pc; /* after the call's instruction; 0 if the thread is not asleep in a call */
};

struct mproof_blocked_call mproof_thread_blocked_call(pid_t tid);

/* Other tracers, such as strace, do not count. */
bool mproof_debugger_is_attached(void);
