/* Reads an object's call frame information (.eh_frame), as far as finding callers needs it. */
#pragma once

#include <stdint.h>

/* How to get the canonical frame address: the stack pointer before the call. */
enum mproof_cfa_base {
    MPROOF_CFA_UNKNOWN,
    MPROOF_CFA_SP,     /* sp + cfa_offset */
    MPROOF_CFA_FP,     /* fp + cfa_offset */
    MPROOF_CFA_STORED, /* in memory at fp + cfa_offset, in a frame that realigns the stack */
};

/* The caller's registers lie at offsets from that address. The rule fits one word. */
struct mproof_cfi_rule {
    int64_t cfa_offset : 32;
    int64_t return_offset : 14; /* 0: it is still in the link register, if there is one */
    int64_t fp_offset : 15;     /* 0: fp is unchanged */
    uint64_t fp_at_fp : 1;      /* instead, fp points to the caller's */
    uint64_t base : 2;          /* enum mproof_cfa_base */
};

/* With an unknown base, this offset says that the function is a thread's first. */
#define MPROOF_CFA_OUTERMOST 1

/* The rule at an instruction; its base is unknown where the walk has to end. */
struct mproof_cfi_rule mproof_cfi_rule(const uint8_t *unwind_header, uintptr_t pc);
