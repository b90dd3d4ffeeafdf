/* Divides a rank's time outside MPI: the kernel's accounts give the sums, and samples the shares.
 */
#pragma once

#include "agent/tree/frames.h"

/* The time of the main thread, outside MPI and a device's calls, for which one stack stands. */
struct mproof_timed_stack {
    uint32_t row;                     /* of its innermost frame in the rank's stack record, or 0 */
    const struct mproof_sleep *sleep; /* in that case, the stack in which the agent saw it asleep */
    uint32_t phase; /* the innermost marked one of the record, or MPROOF_NO_PHASE */
    double seconds;
    struct mproof_stored_split split; /* the part of `seconds` that is not computing */
};

/* Returns the rank's split, NaN where it is not known, and calls `visit` for each stack. */
struct mproof_stored_split
mproof_split_rank(struct mproof_part_builder *builder, const struct mproof_part_rank *rank,
                  void (*visit)(const struct mproof_timed_stack *stack, void *argument),
                  void *argument);

/* For how long the rank's main thread was ready to run but had no core, in or outside MPI. With
 * more threads than CPUs, it is the longest of any of them.
 */
double mproof_split_queued_seconds(const struct mproof_part_builder *builder,
                                   const struct mproof_part_rank *rank);

/* routines.c: what code is, by its name. */

enum mproof_code_role {
    MPROOF_CODE_OF_PROGRAM,
    MPROOF_CODE_OF_SYSTEM, /* a library that merely does what it is asked, and is not to blame */
    MPROOF_CODE_OF_TOOL,   /* mproof itself */
    MPROOF_CODE_FOR_IO,    /* it reads or writes files, or turns numbers into text or back */
};

struct mproof_named_frame {
    const char *function, *object; /* they last as long as the part */
    enum mproof_code_role role;
    bool is_python; /* its object is its source file */
};

struct mproof_named_frame mproof_name_code(struct mproof_object *object, uint64_t address);

/*
 * libgfortran's named routines jump to unnamed ones, and so are not on the stack. One of those is
 * known to be for I/O once a sample has caught it calling such code.
 */
void mproof_learn_io_functions(struct mproof_part_builder *builder,
                               const struct mproof_record *record,
                               const struct mproof_sampled_frame *frames, uint32_t count);

/* Roots, gates and lost frames are the system's, and have no name. */
struct mproof_named_frame mproof_name_sampled(struct mproof_part_builder *builder,
                                              const struct mproof_record *record,
                                              const struct mproof_sampled_frame *frame);
