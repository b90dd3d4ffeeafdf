/*
 * A rank's sampled call stacks, in sparse shared memory. They form a tree of frames, each known by
 * its address; the agent turns addresses into functions.
 */
#pragma once

#include "common/record.h"

enum {
    MPROOF_STACK_FRAMES = 1 << 18,
    /* Row 0 is not used. The next two are the roots. */
    MPROOF_MAIN_THREAD_FRAME = 1, /* the thread that started MPI */
    MPROOF_OTHER_THREADS_FRAME,
    MPROOF_FIRST_FRAME,
};

enum mproof_frame_kind {
    MPROOF_FRAME_ROOT,
    MPROOF_FRAME_NATIVE,
    MPROOF_FRAME_PYTHON, /* it follows the interpreter's frame that runs it */
    MPROOF_FRAME_GATE,   /* an MPI call or a marker: its caller's place is the call site's */
    MPROOF_FRAME_LOST,   /* stands for outer frames that could not be found */
};

/* What samples add to their innermost frame. */
enum mproof_frame_figure {
    MPROOF_FRAME_SAMPLES,
    MPROOF_FRAME_CPU_NS,
    MPROOF_FRAME_KERNEL_NS, /* the part of that in system calls and page faults */
    MPROOF_FRAME_ENGINE_NS, /* the part of it under the software engine */
    MPROOF_FRAME_DEVICE_NS, /* elapsed in a device's calls, which sample their own stacks */
    /* From the engine's own samples, which go by instructions and not by time. */
    MPROOF_FRAME_WORK_SAMPLES,
    MPROOF_FRAME_WORK_INSTRUCTIONS,
    MPROOF_FRAME_WORK_FLOPS,
    /* Hardware counts since the sample before, if the engine does not run. */
    MPROOF_FRAME_COUNTS,
    MPROOF_FRAME_FIGURES = MPROOF_FRAME_COUNTS + MPROOF_BASIC_METRIC_COUNT,
};

/* A frame's caller comes before it. */
struct mproof_sampled_frame {
    /* Frames that differ in any of these have rows of their own. */
    uint32_t caller;
    uint8_t kind; /* enum mproof_frame_kind */
    /* These three are set only in a sample's innermost frame. */
    uint8_t is_after_syscall : 1;
    uint8_t is_waiting : 1;    /* spinning or polling, not working */
    uint16_t phase;            /* the innermost marked one, else MPROOF_NO_PHASE */
    struct mproof_place place; /* in a caller, inside the call instruction */

    mproof_record_string function, file; /* of a Python frame */
    /* How often a sample of the main thread had this frame, and the one before did not. */
    uint32_t entries;
    uint32_t first_sample, last_sample; /* of those that end here, numbered from 1 in that thread */
    _Atomic int64_t figures[MPROOF_FRAME_FIGURES];

    uint32_t same_hash;
    uint64_t key, stamp; /* how the rank finds the row */
};

/* Only what lies below the count may be touched. */
struct mproof_stack_record {
    _Atomic uint32_t frame_count;
    _Atomic uint8_t has_counts; /* its frames' MPROOF_FRAME_COUNTS are in use */
    struct mproof_sampled_frame frames[MPROOF_STACK_FRAMES];
};
