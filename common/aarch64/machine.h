/* 64-bit Arm, for common/machine.h. */
#pragma once

/* The numbers of the frame pointer and the stack pointer in unwind tables. */
#define MPROOF_DWARF_FP 29
#define MPROOF_DWARF_SP 31

/* x86_64/machine.h says what the rest is for. */
#define MPROOF_MACHINE_QUIET_TIMERS 516

#define MPROOF_CONTEXT_PC(context) ((context)->uc_mcontext.pc)
#define MPROOF_CONTEXT_SP(context) ((context)->uc_mcontext.sp)
#define MPROOF_CONTEXT_FP(context) ((context)->uc_mcontext.regs[29])
#define MPROOF_CONTEXT_LINK(context) ((context)->uc_mcontext.regs[30])
#define MPROOF_CONTEXT_SPARE(context) 0

/* The word before is "svc 0". It is looked at only within the page that is running. */
#define MPROOF_CONTEXT_IS_AFTER_SYSCALL(context) \
    (MPROOF_CONTEXT_PC(context) % 4096 &&        \
     ((const uint32_t *)MPROOF_CONTEXT_PC(context))[-1] == 0xd4000001)

#define MPROOF_MACHINE_CALL_ON_STACK                                           \
    "stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x2; blr x1; mov sp, x29; " \
    "ldp x29, x30, [sp], 16; ret"

static inline uintptr_t mproof_direct_call_target(uintptr_t return_address)
{
    uint32_t call = ((const uint32_t *)return_address)[-1];
    return call >> 26 == 0x25 ? return_address - 4 + ((int32_t)(call << 6) >> 4) : 0;
}
