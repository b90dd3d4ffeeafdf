/*
 * Loops that take a fixed CPU time, and so get as many samples on a busy machine as on a quiet one.
 * They compute in integers, and add nothing to a job's FLOPs.
 */
#pragma once

#include <time.h>

#define FOR_CPU_MS(ms) \
    for (struct cpu_budget budget = cpu_budget_of(ms); cpu_budget_lasts(&budget);)

struct cpu_budget {
    long until_cpu_ns, next_look_ns;
};

static inline long ns_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline struct cpu_budget cpu_budget_of(long ms)
{
    struct cpu_budget budget = {ns_on(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000, 0};
    return budget;
}

/*
 * Linux may hand the core to another thread whenever this one reads its CPU clock. One that keeps
 * doing so on a busy machine is never running at a tick, and so is never sampled. The wall clock
 * has no such effect, and tells when the budget can be spent at the earliest.
 */
static inline int cpu_budget_lasts(struct cpu_budget *budget)
{
    long now_ns = ns_on(CLOCK_MONOTONIC);
    if (now_ns < budget->next_look_ns)
        return 1;
    long left_ns = budget->until_cpu_ns - ns_on(CLOCK_THREAD_CPUTIME_ID);
    budget->next_look_ns = now_ns + left_ns;
    return left_ns > 0;
}
