/* The callers of the function that called a gate. */
#pragma once

#include "wrapper/unwind/unwind.h"

/* The frame that called a gate. */
struct mproof_caller {
    uintptr_t pc, sp;
    const uintptr_t *fp_slot;
};
#define MPROOF_CALLER                                               \
    ((struct mproof_caller){(uintptr_t)__builtin_return_address(0), \
                            (uintptr_t)__builtin_dwarf_cfa(), __builtin_frame_address(0)})

/* Stores up to `most` return addresses, innermost first, and leaves the rest alone. */
void mproof_callpath_read(const struct mproof_caller *caller, uintptr_t *callers, int most,
                          struct mproof_cached_unwind *cached);
