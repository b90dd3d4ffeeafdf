/* Clocks in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t mproof_timespec_ns(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline int64_t mproof_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return mproof_timespec_ns(now);
}

static inline int64_t mproof_monotonic_ms(void)
{
    return mproof_clock_ns(CLOCK_MONOTONIC) / 1000000;
}
