/* 64-bit Arm, for common/machine.h. */
#pragma once

/* The numbers of the frame pointer and the stack pointer in unwind tables. */
#define MPROOF_DWARF_FP 29
#define MPROOF_DWARF_SP 31
