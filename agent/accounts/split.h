/* Divides a rank's time outside MPI: the kernel's accounts give the sums, and samples the shares. */
#pragma once

#include "agent/part_builder.h"

struct mproof_stack_frame {
    struct mproof_object *object;
    uint64_t address;
};

/* The time of the main thread, outside MPI and a device's calls, for which one stack stands. */
struct mproof_timed_stack {
    const struct mproof_stack_frame *frames; /* innermost first; the outermost may be missing */
    int depth;
    uint32_t phase; /* the innermost marked one of the record, or MPROOF_NO_PHASE */
    double seconds;
    struct mproof_stored_split split; /* the part of `seconds` that is not computing */
    bool is_asleep;                   /* else it is one of the rank's own samples */
};

/* Returns the rank's split, NaN where it is not known, and calls `visit` for each stack. */
struct mproof_stored_split
mproof_split_rank(struct mproof_part_builder *builder, const struct mproof_part_rank *rank,
                  void (*visit)(const struct mproof_timed_stack *stack, void *argument),
                  void *argument);

/* For how long the rank's main thread was ready to run but had no core, in or outside MPI. */
double mproof_split_queued_seconds(const struct mproof_part_builder *builder,
                                   const struct mproof_part_rank *rank);

/* routines.c */

/* Whether the code reads or writes files, or turns numbers into text or back for that. */
bool mproof_frame_does_io(struct mproof_stack_frame frame);

/* Whether it belongs to a library that merely does what it is asked, and so is not to blame. */
bool mproof_frame_is_system(struct mproof_stack_frame frame);
