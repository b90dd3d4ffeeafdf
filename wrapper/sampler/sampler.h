/*
 * Samples the call stack of each of the application's threads, at every tick of its processor
 * time. It needs no hardware counter, no privilege and no descriptor, and it cuts no system call
 * short (see cpu_timer.h). The stacks go into the rank's stack record.
 */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "common/stack_record.h"
#include "wrapper/unwind/unwind.h"

/* One look at a thread. */
struct mproof_sample {
    struct mproof_frame frame;
    bool is_main_thread, is_after_syscall, is_waiting, is_in_gate;
    uint16_t phase;
    int64_t figures[MPROOF_FRAME_FIGURES];
};

/* What the software engine does in the timer's handler, on the sampled thread. */
struct mproof_sampler_engine {
    /*
     * Puts the sample in the application's terms. False if the thread is between two of the
     * application's instructions: its time then goes to its next sample.
     */
    bool (*locate)(struct mproof_sample *sample);
    /* The last step. It may change the context. */
    void (*finish)(ucontext_t *context);
};

/*
 * Before the start, if the engine runs. From then on it is the engine that begins and ends the
 * sampling of each thread but the main one.
 */
void mproof_sampler_use_engine(const struct mproof_sampler_engine *engine);

/*
 * On the main thread. `describe` completes a sample in the handler, once its stack is known.
 * Returns why there will be no samples, or NULL.
 */
const char *mproof_sampler_start(void (*describe)(struct mproof_sample *sample));
void mproof_sampler_stop(void);

bool mproof_sampler_has_engine(void);

/* The rest is for the calling thread, and keeps errno. */

/* Returns whether samples are coming. Not for a signal handler. */
bool mproof_sampler_begin_thread(void);
void mproof_sampler_end_thread(void);

/* Stops its timer until it begins again, for a change of signal stack. False if it never began. */
bool mproof_sampler_suspend_thread(void);

/* Enters the stack above `frame` in the record, and returns its innermost frame's row, or 0. */
uint32_t mproof_sampler_enter_stack(struct mproof_frame frame);
