/*
 * Kernels in assembly, as in OpenBLAS, often have an unwind table that describes none of their
 * moves of the stack pointer. Their first instructions tell what the table leaves out.
 */
#pragma once

#include "wrapper/unwind/cfi.h"

#ifdef __x86_64__
/* The rule at an instruction: that of the table, unless the function's prologue proves it wrong. */
struct mproof_cfi_rule mproof_checked_cfi_rule(const uint8_t *unwind_header, uintptr_t pc);
#else
#define mproof_checked_cfi_rule mproof_cfi_rule
#endif
