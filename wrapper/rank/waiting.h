/*
 * Waiting is never work. A thread works only while it is on a core, outside MPI, and not spinning.
 * Each sample of its CPU timer says which it was doing, and all that a rank's times need to know
 * beyond the clock follows from that.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum mproof_activity {
    MPROOF_WORKS,
    MPROOF_READS_CLOCK, /* which is work, except between polls, where it says nothing */
    MPROOF_IS_IN_MPI,
    MPROOF_SPINS,       /* on memory, or by yielding its core */
    MPROOF_AWAITS_TEAM, /* in an OpenMP runtime */
};

/* On the thread that started MPI, after mproof_timing_start. */
void mproof_waiting_start(void);

/* In the timer's handler, on the sampled thread, which has used `cpu_ns` since its last sample. */
void mproof_waiting_sample(enum mproof_activity activity, int64_t cpu_ns);

/* Whether a thread other than the main one has been seen to work since about then. */
bool mproof_waiting_others_worked(int64_t since_ticks);
