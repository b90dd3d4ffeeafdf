/* 64-bit Arm, for common/machine.h. */
#ifndef MPROOF_COMMON_AARCH64_MACHINE_H
#define MPROOF_COMMON_AARCH64_MACHINE_H

/* The numbers of the frame pointer and the stack pointer in unwind tables. */
#define MPROOF_DWARF_FP 29
#define MPROOF_DWARF_SP 31

#endif
