/* The application's registers while the engine runs. */
#pragma once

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
#define MACHINE_TASK_DONE 200
#define MACHINE_AFTER_TASK 208
#define MACHINE_TASK_RBX 216

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

enum {
    WATCHED_WORDS = 512
};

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
    /* The same two for a task, during which rbx points to the machine; and the true rbx. */
    void *task_done;
    uintptr_t after_task, task_rbx;
    const void *switch_in, *switch_syscall; /* for translated code to jump through */
    uint64_t gather_indices[8];
    _Alignas(64) uint8_t vectors[4096];
    uint32_t watched_count;
    uint64_t watched[WATCHED_WORDS];
};

_Static_assert(offsetof(struct machine, status) == MACHINE_STATUS &&
                   offsetof(struct machine, mask) == MACHINE_MASK &&
                   offsetof(struct machine, on_signal_stack) == MACHINE_ON_SIGNAL_STACK &&
                   offsetof(struct machine, after_syscall) == MACHINE_AFTER_SYSCALL &&
                   offsetof(struct machine, task_rbx) == MACHINE_TASK_RBX,
               "switch.S depends on this layout");

/* The general call that an older one, which newer processors lack, is a form of. */
static inline long mproof_syscall_family(long number)
{
    switch (number) {
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
    case SYS_pause:
        return SYS_ppoll;
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone3:
        return SYS_clone;
    default:
        return number;
    }
}
#endif
