/*
 * Gathers the evidence, from the kernel's CPU clocks, on whether a rank's time in MPI tells when it
 * worked. It does not if other threads worked meanwhile, or if the main thread waited for others.
 */
#pragma once

#include "wrapper/recording.h"

/* After PMPI_Init. If the software engine runs, it knows what threads do and they need no watch. */
void mproof_overlap_start(bool watch_threads);
void mproof_overlap_finish(void);

extern _Atomic int64_t mproof_overlap_due_ticks;
void mproof_overlap_sample(void);

/* At each end of an MPI call. */
static inline void mproof_overlap_watch(int64_t now_ticks)
{
    if (now_ticks >= atomic_load_explicit(&mproof_overlap_due_ticks, memory_order_relaxed))
        mproof_overlap_sample();
}

/* Before a thread that has called MPI ends. */
void mproof_overlap_forget_thread(void);

/*
 * Some libraries' threads spin for a while when they have run out of work. This tells whether that
 * explains the CPU time which other threads have used since the caller last worked.
 */
bool mproof_pools_explain(int64_t cpu_ns, int64_t other_threads);
void mproof_pools_start(void);
