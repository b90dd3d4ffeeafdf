/* The account of MPI calls, per function and call site. Updates are bracketed as in sharing.h. */
#ifndef MPROOF_SITES_H
#define MPROOF_SITES_H

#include "common/record.h"

enum {
    MPROOF_FUNCTIONS = 512
};

/* The frame that called a gate. */
struct mproof_caller {
    uintptr_t pc, sp;
    const uintptr_t *fp_slot;
};
#define MPROOF_CALLER                                               \
    ((struct mproof_caller){(uintptr_t)__builtin_return_address(0), \
                            (uintptr_t)__builtin_dwarf_cfa(), __builtin_frame_address(0)})

/* The rank's own side of a site. */
struct mproof_site {
    uintptr_t pc;
    const char *name;
    struct mproof_record_site *row;
    uint16_t function, next_in_bucket;
    bool from_mpi4py;
};

/* A stay inside MPI. Each thread has one, which it uses for all its calls. */
struct mproof_visit {
    struct mproof_site *site;
    struct mproof_record_site *row; /* the site's, or one that is thrown away while paused */
    int64_t entered_ticks;
    bool on_clock;
    int64_t found_nothing_ticks; /* when the thread's last visit ended, if it was an empty poll */
};

enum mproof_waiting {
    MPROOF_WAITS_NEVER,
    MPROOF_WAITS_THROUGHOUT,
    MPROOF_WAITS_BEYOND_TRANSFER,
};

/* `name` must last. */
void mproof_sites_enter(struct mproof_visit *visit, uintptr_t pc, unsigned function,
                        const char *name);

/* Counts a call that returned at `left_ticks`. */
void mproof_sites_leave(struct mproof_visit *visit, int64_t left_ticks, int64_t bytes,
                        int64_t volume, enum mproof_waiting waiting);

/*
 * Corrects a receive that got less than its buffer holds. `counted_bytes` is the size under which
 * the call stands in the histogram, or 0 to leave that alone.
 */
void mproof_sites_take_back(struct mproof_record_site *row, int64_t counted_bytes, int64_t unused);

#endif
