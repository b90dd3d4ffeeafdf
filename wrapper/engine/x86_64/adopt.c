/*
 * A signal moves each thread into the engine. A system call that the signal cuts short is carried
 * on or made again, so the application never sees EINTR.
 */
#include "wrapper/engine/x86_64/adopt.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/x86_64/signals.h"
#include "wrapper/engine/x86_64/syscalls.h"

enum {
    KERNEL_RESTORER_FLAG = 0x04000000,
    MOVE_TO_EAX = 0xb8,
    MOVE_LOOKBACK = 32,
};

struct elder {
    int32_t tid;
    long syscall_number; /* that it was blocked in just before the signal, at `syscall_pc` */
    uintptr_t syscall_pc;
    _Atomic bool reached;
};

static struct elder elders[MOST_THREADS];
static int elder_count;
static bool too_many;
static struct action library_action;

void mproof_adopt_list(void)
{
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        int32_t tid = (int32_t)strtol(task->d_name, NULL, 10);
        if (tid > 0 && tid != mproof_syscall(SYS_gettid) &&
            !(too_many |= elder_count == MOST_THREADS))
            elders[elder_count++].tid = tid;
    }
    if (tasks)
        closedir(tasks);
}

/* The signal frame does not hold it. For a call begun since the look, the code before it does. */
static long interrupted_syscall(const struct elder *elder, const uint8_t *pc)
{
    if (elder->syscall_pc == (uintptr_t)pc)
        return elder->syscall_number;
    for (const uint8_t *move = pc - SYSCALL_BYTES - 5; move > pc - MOVE_LOOKBACK; move--)
        if (move[0] == MOVE_TO_EAX && move[2] < 2 && !move[3] && !move[4])
            return move[1] | move[2] << 8;
    return -1;
}

/* With the thread's own signal mask, so that the application's signals can still end the wait. */
static long wait_in_handler(const ucontext_t *context, long number, greg_t bytes_done)
{
    const greg_t *regs = context->uc_mcontext.gregs;
    uint64_t blocked;
    mproof_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &context->uc_sigmask, &blocked,
                   sizeof(blocked));
    long result =
        mproof_syscall(number, regs[REG_RDI], regs[REG_RSI] + bytes_done,
                       regs[REG_RDX] - bytes_done, regs[REG_R10], regs[REG_R8], regs[REG_R9]);
    mproof_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof(blocked));
    return result;
}

/* Whether the call, left alone, returns only when its whole buffer has been moved. */
static bool moves_all(long number, const greg_t *regs)
{
    if (number != SYS_recvfrom)
        return number == SYS_write || number == SYS_sendto;
    int type = 0;
    socklen_t bytes = sizeof(type);
    mproof_syscall(SYS_getsockopt, regs[REG_RDI], SOL_SOCKET, SO_TYPE, &type, &bytes);
    return type == SOCK_STREAM && (regs[REG_R10] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
}

static void undo_interruption(const struct elder *elder, ucontext_t *context)
{
    greg_t *regs = context->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)regs[REG_RIP];
    if (regs[REG_RCX] != regs[REG_RIP] || pc[-2] != 0x0f || pc[-1] != 0x05)
        return;
    long number = interrupted_syscall(elder, pc);
    if (elder->syscall_pc == (uintptr_t)pc && regs[REG_RAX] > 0 && regs[REG_RAX] < regs[REG_RDX] &&
        moves_all(number, regs)) {
        long rest = wait_in_handler(context, number, regs[REG_RAX]);
        regs[REG_RAX] += MPROOF_MAX(rest, 0);
    }
    if (regs[REG_RAX] != -EINTR)
        return;
    if (number == SYS_poll || number == SYS_nanosleep || number == SYS_futex ||
        number == SYS_restart_syscall ||
        (number == SYS_clock_nanosleep && !(regs[REG_RSI] & TIMER_ABSTIME))) {
        /* The kernel knows what is left of the timeout, but only until this handler returns. */
        regs[REG_RAX] = wait_in_handler(context, SYS_restart_syscall, 0);
    } else if (number >= 0) {
        regs[REG_RAX] = number;
        regs[REG_RIP] -= SYSCALL_BYTES;
    }
}

static void on_signal(int number, siginfo_t *info, void *frame)
{
    struct elder *elder = info->si_value.sival_ptr;
    if (info->si_code != SI_QUEUE || elder < elders || elder >= elders + elder_count) {
        if ((uintptr_t)library_action.handler > (uintptr_t)SIG_IGN)
            ((void (*)(int, siginfo_t *, void *))library_action.handler)(number, info, frame);
        return;
    }
    ucontext_t *context = frame;
    elder->reached = true;
    undo_interruption(elder, context);
    if (!mproof_engine.running)
        return;
    struct thread *thread = mproof_thread_claim();
    if (!thread) {
        mproof_engine_missed("a thread for which there was no room");
        return;
    }
    thread->machine.in_engine = thread->machine.mask_pending = false;
    mproof_thread_attach(thread);
    thread->pc = context->uc_mcontext.gregs[REG_RIP];
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)thread->stubs.resume;
}

static void look_at_syscall(struct elder *elder)
{
    char path[64], text[256] = "";
    snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", elder->tid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    if (read(file, text, sizeof(text) - 1) > 0) {
        char *rest;
        elder->syscall_number = strtol(text, &rest, 10);
        /* Six arguments and the stack pointer come first. */
        for (int field = 0; field < 8; field++)
            elder->syscall_pc = strtoul(rest, &rest, 16);
    }
    close(file);
}

void mproof_adopt_listed(void)
{
    if (!elder_count)
        return;
    /* It stays installed: a thread may have the signal blocked for now. */
    struct action action = {on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_RESTORER_FLAG,
                            mproof_switch_restorer, ~UINT64_C(0)};
    mproof_syscall(SYS_rt_sigaction, ADOPTION_SIGNAL, &action, &library_action, sizeof(uint64_t));
    for (struct elder *elder = elders; elder < elders + elder_count; elder++) {
        siginfo_t info = {.si_signo = ADOPTION_SIGNAL, .si_code = SI_QUEUE};
        info.si_value.sival_ptr = elder;
        look_at_syscall(elder);
        mproof_syscall(SYS_rt_tgsigqueueinfo, getpid(), elder->tid, ADOPTION_SIGNAL, &info);
    }
}

/* One that has the signal blocked, as opposed to one that has not been scheduled since. */
static bool refuses_signal(const struct elder *elder)
{
    char path[64], line[128];
    unsigned long blocked = 0;
    snprintf(path, sizeof(path), "/proc/self/task/%d/status", elder->tid);
    FILE *status = fopen(path, "re");
    while (status && fgets(line, sizeof(line), status))
        if (!strncmp(line, "SigBlk:", 7))
            blocked = strtoul(line + 7, NULL, 16);
    if (status)
        fclose(status);
    return blocked >> (ADOPTION_SIGNAL - 1) & 1;
}

bool mproof_adopt_left_one_out(void)
{
    for (const struct elder *elder = elders; elder < elders + elder_count; elder++)
        if (!elder->reached && refuses_signal(elder) && !elder->reached)
            return true;
    return too_many;
}
