/* A stack walker that is fast enough for every collective call and cannot crash the job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mproof_frame {
    uintptr_t pc, sp, fp;
    bool interrupted; /* pc is the next instruction to run, not a return address */
    uintptr_t link;   /* then also the link register, on a processor that has one */
};

struct mproof_stack {
    uintptr_t end;
    bool (*is_readable)(uintptr_t address); /* NULL if all from a frame to the end is */
};

/* Moves to the caller's frame. False, with the frame spoilt, where that cannot be found. */
bool mproof_unwind_step(struct mproof_frame *frame, struct mproof_stack stack);

/* Whether the unwind tables cover this address, and whether they call a frame its thread's first. */
bool mproof_unwind_knows(uintptr_t pc);
bool mproof_unwind_is_outermost(struct mproof_frame frame);

/*
 * Stores up to `most` return addresses of the callers of `frame`, innermost first, and returns how
 * many. It reads no stack at or above `stack_end`, and stops early where unwind tables are missing
 * or wrong. Takes no lock and no heap memory, like mproof_objects_locate.
 */
int mproof_unwind(struct mproof_frame frame, uintptr_t stack_end, uintptr_t *callers, int most);

/*
 * The stack words that decided a walk. While they are unchanged, a walk from the same pc and sp
 * would find the same callers, and checking them is much quicker.
 */
struct mproof_cached_unwind {
    int length; /* negative if the walk was too long to keep */
    struct {
        const uintptr_t *slot;
        uintptr_t value;
    } words[8];
};

/* As mproof_unwind, for a frame whose fp has been saved in `fp_slot`. */
int mproof_unwind_and_cache(struct mproof_frame frame, const uintptr_t *fp_slot,
                            uintptr_t stack_end, uintptr_t *callers, int most,
                            struct mproof_cached_unwind *cached);

static inline bool mproof_cached_unwind_holds(const struct mproof_cached_unwind *cached)
{
    for (int i = 0; i < cached->length; i++)
        if (*cached->words[i].slot != cached->words[i].value)
            return false;
    return cached->length >= 0;
}
