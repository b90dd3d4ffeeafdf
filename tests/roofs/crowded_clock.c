/*
 * Preloaded, this shows a program the clocks of a core that it shares with others. The thread gets
 * a seventh of the time that passes. With -DTIME_SLICE_NS, it also loses the core for that long
 * between any two looks at the clock.
 */
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef TIME_SLICE_NS
#define TIME_SLICE_NS 0
#endif

enum {
    READING_NS = 100000,
    SHARERS = 7,
};

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int64_t now_ns;
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_THREAD_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock, time);
    int64_t ns = __atomic_add_fetch(&now_ns, READING_NS + TIME_SLICE_NS, __ATOMIC_RELAXED);
    if (clock == CLOCK_THREAD_CPUTIME_ID)
        ns /= SHARERS;
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}
