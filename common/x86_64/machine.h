/* x86-64, for common/machine.h. */
#pragma once

/* The numbers of the frame pointer and the stack pointer in unwind tables. */
#define MPROOF_DWARF_FP 6
#define MPROOF_DWARF_SP 7

/* A clock that is cheaper than CLOCK_MONOTONIC. */
#define MPROOF_MACHINE_TICKS() __builtin_ia32_rdtsc()

/* The first Linux that raises a CPU timer's signal only on the way back to user mode, as 100a+b. */
#define MPROOF_MACHINE_QUIET_TIMERS 510

/* From a signal's context. A call leaves its return address on the stack, and in no register. */
#define MPROOF_CONTEXT_PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define MPROOF_CONTEXT_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define MPROOF_CONTEXT_FP(context) ((context)->uc_mcontext.gregs[REG_RBP])
#define MPROOF_CONTEXT_LINK(context) 0
#define MPROOF_CONTEXT_SPARE(context) ((context)->uc_mcontext.gregs[REG_RBX])

/* Only the syscall instruction leaves its successor's address in rcx. */
#define MPROOF_CONTEXT_IS_AFTER_SYSCALL(context) \
    ((context)->uc_mcontext.gregs[REG_RCX] == MPROOF_CONTEXT_PC(context))

/* The kernel needs code for a handler to return to. Unwinders know it by exactly these bytes. */
#define MPROOF_MACHINE_SIGNAL_RETURN "movq $15, %rax; syscall"

/* The body of a function (argument, function, top) that makes that call on another stack. */
#define MPROOF_MACHINE_CALL_ON_STACK \
    "push %rbp; mov %rsp, %rbp; mov %rdx, %rsp; call *%rsi; leave; ret"

/* For a function that the engine calls while the vector registers are the application's. */
#define MPROOF_NO_VECTORS __attribute__((target("general-regs-only")))

/* Where the call before a return address goes; 0 unless it is a direct one. */
static inline uintptr_t mproof_direct_call_target(uintptr_t return_address)
{
    int32_t distance;
    __builtin_memcpy(&distance, (const char *)return_address - 4, sizeof(distance));
    return ((const uint8_t *)return_address)[-5] == 0xe8 ? return_address + distance : 0;
}
