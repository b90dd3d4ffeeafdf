/* What the engine makes of the sampler's timer. All is for the sampled thread itself. */
#pragma once

#include "wrapper/engine/system.h"

enum {
    KEPT_TIME_SAMPLES = 32
};

struct time_samples {
    bool is_running;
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

struct thread;

/* Once for the process. */
void mproof_time_samples_prepare(void);

/* Returns whether samples are coming. It may be called again and again. */
bool mproof_time_samples_start(struct thread *thread);

/* For a thread that ends, or else is about to change its signal stack. */
void mproof_time_samples_stop(struct thread *thread, bool ends);

/* The next address that was sampled in translated code; 0 if there is none. */
uintptr_t mproof_time_samples_take(struct time_samples *samples);

/* The processor time for which the thread's pc stands; 0 if no sample made it enter the engine. */
int64_t mproof_time_samples_take_native(struct time_samples *samples);

/* For how long the thread has surely had a core since an interval `began`. */
int64_t mproof_time_samples_ran(struct time_samples *samples, int64_t began);
