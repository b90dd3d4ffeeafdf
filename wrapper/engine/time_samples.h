/*
 * Where a thread's time goes, from a timer on its processor time. It needs no hardware counter, no
 * privilege and no descriptor, and it cuts no system call short (see cpu_timer.h). All but
 * mproof_time_samples_stop are for the thread itself.
 */
#pragma once

#include "wrapper/engine/system.h"

enum {
    KEPT_TIME_SAMPLES = 32
};

struct time_samples {
    struct pool signal_stack;
    bool has_tried, is_running;
    int timer;
    int64_t sampled_cpu_ticks; /* its processor time at the last sample */

    /* Samples in translated code wait here. One in native code makes the thread enter the engine.
     */
    _Atomic uint32_t written;
    uint32_t read;
    uintptr_t addresses[KEPT_TIME_SAMPLES];
    int64_t native_ticks;

    /* Readings of both clocks: the last, and those on each side of an interval's start. */
    struct clock_pair {
        int64_t ticks, cpu_ticks;
    } last, before, after;
};

/* Once for the process. */
void mproof_time_samples_prepare(void);

/* Only the first call for a thread does anything. Returns whether samples are coming. */
bool mproof_time_samples_start(struct time_samples *samples, int32_t tid);
void mproof_time_samples_stop(struct time_samples *samples);

/* The next address that was sampled in translated code; 0 if there is none. */
uintptr_t mproof_time_samples_take(struct time_samples *samples);

/* The processor time for which the thread's pc stands; 0 if no sample made it enter the engine. */
int64_t mproof_time_samples_take_native(struct time_samples *samples);

/* For how long the thread has surely had a core since an interval `began`. */
int64_t mproof_time_samples_ran(struct time_samples *samples, int64_t began);
