/* x86-64, for common/machine.h. */
#pragma once

/* The numbers of the frame pointer and the stack pointer in unwind tables. */
#define MPROOF_DWARF_FP 6
#define MPROOF_DWARF_SP 7

/* A clock that is cheaper than CLOCK_MONOTONIC, and a wait for earlier instructions to finish. */
#define MPROOF_MACHINE_TICKS() __builtin_ia32_rdtsc()
#define MPROOF_MACHINE_FENCE() __asm__ volatile("lfence")
