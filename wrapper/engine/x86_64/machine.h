/* The application's registers while the engine runs, and the switches between the two. */
#ifndef MPROOF_MACHINE_H
#define MPROOF_MACHINE_H

#define MACHINE_REG(number) (8 * (number))
#define MACHINE_STATUS 128
#define MACHINE_FLAGS 136
#define MACHINE_RESUME 144
#define MACHINE_STACK 152
#define MACHINE_LAST_STEP 160
#define MACHINE_MASK 168
#define MACHINE_IN_ENGINE 176
#define MACHINE_MASK_PENDING 177
#define MACHINE_MID_FRAGMENT 178
#define MACHINE_ON_SIGNAL_STACK 179
#define MACHINE_SYSCALL_DONE 184
#define MACHINE_AFTER_SYSCALL 192

/* Every signal but those that faults raise, which kill the process if they are blocked. */
#define DEFERRABLE_SIGNALS (~0x400004d8)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct machine {
    uint64_t regs[16];
    uint64_t status; /* as lahf and seto leave it in ax */
    uint64_t flags;  /* for those that are not status flags */
    void *resume;
    void *stack; /* the top of the engine's own */
    void *last_step;
    uint64_t mask; /* the application's signal mask, while `mask_pending` */
    volatile bool in_engine;
    volatile bool mask_pending; /* signals are held back until the next whole instruction */
    bool mid_fragment;          /* `resume` is not the start of an instruction's copy */
    bool on_signal_stack;
    void *syscall_done;      /* the stub that a system call goes on to */
    uintptr_t after_syscall; /* where it would have gone on in the application */
};

_Static_assert(offsetof(struct machine, status) == MACHINE_STATUS &&
                   offsetof(struct machine, mask) == MACHINE_MASK &&
                   offsetof(struct machine, on_signal_stack) == MACHINE_ON_SIGNAL_STACK &&
                   offsetof(struct machine, after_syscall) == MACHINE_AFTER_SYSCALL,
               "switch.S depends on this layout");

static inline uint64_t mproof_machine_flags(const struct machine *machine)
{
    const uint64_t overflow = 0x800, others = 0xff;
    return (machine->flags & ~(overflow | others)) | (machine->status >> 8 & others) |
           (machine->status & 1 ? overflow : 0);
}

/* Translated code jumps here with the machine in rax; it calls mproof_dispatch. */
extern const char mproof_switch_in[];

/* Between these labels the machine holds the application's whole state. */
extern const char mproof_switch_out_begin[], mproof_switch_out_end[];
_Noreturn void mproof_switch_out(struct machine *machine);

/*
 * The application's system calls are made here, with the machine in rbx. Unlike generated code,
 * this has unwind rules: for a debugger, and for a cancellation after MPI_Finalize.
 */
extern const char mproof_switch_syscall[];

/* Makes the system call in the parent's registers. The child goes to mproof_thread_born. */
long mproof_switch_clone(struct machine *parent, struct machine *child);

/* Clears `in_use`, and ends the thread without touching its memory again. */
_Noreturn void mproof_switch_exit(_Atomic bool *in_use, long status);

/* Makes the rt_sigreturn call on the application's stack. */
_Noreturn void mproof_switch_sigreturn(uint64_t stack_pointer);

/* The handler that the kernel sees. It goes on to where mproof_signal_arrived says. */
extern const char mproof_switch_signal[];
extern const char mproof_switch_restorer[];
#endif

#endif
