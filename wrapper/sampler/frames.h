/* Turns a thread's registers into a call path, and enters that in the stack record. */
#pragma once

#include "wrapper/sampler/python.h"
#include "wrapper/sampler/sampler.h"

enum {
    MPROOF_DEEPEST_PATH = 384
};

/* Innermost first. */
struct mproof_path {
    int length;
    struct mproof_path_step {
        uintptr_t key; /* a code address, or what stands for a Python function */
        enum mproof_frame_kind kind;
    } steps[MPROOF_DEEPEST_PATH];
};

/* False if there is no room for the record. */
bool mproof_frames_start(void);

/* Tells the record that its frames hold hardware counts. */
void mproof_frames_note_counts(void);

/* The rest is safe in a signal handler, but may change errno. */

/* On the sampled thread. A path ends at the outermost gate, which the sample then says. */
void mproof_path_read(struct mproof_sample *sample, struct mproof_path *path);

/* Returns the row of the innermost frame, or of one of its callers when the record is full. */
uint32_t mproof_frames_enter(const struct mproof_sample *sample, const struct mproof_path *path);

struct mproof_sampled_frame *mproof_frame_at(uint32_t row);

void mproof_frames_add_sample(const struct mproof_sample *sample, const struct mproof_path *path);
