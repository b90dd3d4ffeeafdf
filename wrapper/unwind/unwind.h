/* A stack walker that is fast enough for every MPI call and cannot crash the job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wrapper/unwind/cfi.h"

struct mproof_frame {
    uintptr_t pc, sp, fp;
    bool interrupted; /* pc is the next instruction to run, not a return address */
    uintptr_t link;   /* then also the link register, on a processor that has one */
    uintptr_t spare;  /* and the register in which assembly keeps its old stack pointer */
};

struct mproof_stack {
    uintptr_t end;
    bool (*is_readable)(uintptr_t address); /* NULL if all from a frame to the end is */
};

/* Moves to the caller's frame. False, with the frame spoilt, where that cannot be found. */
bool mproof_unwind_step(struct mproof_frame *frame, struct mproof_stack stack);

/* The rule that leads from a frame to its caller. Its base is unknown where there is none. */
struct mproof_cfi_rule mproof_unwind_rule(struct mproof_frame frame);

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

/*
 * Stores up to `most` return addresses of the callers of `frame`, whose fp has been saved in
 * `fp_slot`, innermost first, and returns how many. It reads no stack at or above `stack_end`, and
 * stops early where unwind tables are missing or wrong. It takes no lock and no heap memory.
 */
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
