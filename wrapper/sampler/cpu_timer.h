/*
 * Timers on a thread's processor time. A recent Linux raises their signal only as the thread
 * returns to user mode, so unlike any other signal it cannot cut a system call short. They fire at
 * the scheduler's tick, every 1 to 10 ms.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_TIMER = -1
};

/* Whether the kernel is new enough for that. */
bool mproof_cpu_timers_are_unobtrusive(void);

/*
 * Sends MPROOF_SIGNAL with `value` at the thread's next tick, and then every `period_ns` unless
 * that is 0. Returns the timer, or NO_TIMER. Both keep errno.
 */
int mproof_cpu_timer_start(int32_t tid, int64_t period_ns, void *value);
void mproof_cpu_timer_stop(int *timer);
