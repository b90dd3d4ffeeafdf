/* The call is carried on or made again. */
#include "wrapper/engine/x86_64/interruption.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>

#include "wrapper/engine/x86_64/syscalls.h"

enum {
    MOVE_TO_EAX = 0xb8,
    MOVE_LOOKBACK = 32,
};

/* The signal frame does not hold it. For a call begun since the look, the code before it does. */
static long interrupted_syscall(struct mproof_blocked_call seen, const uint8_t *pc)
{
    if (seen.pc == (uintptr_t)pc)
        return seen.number;
    for (const uint8_t *move = pc - SYSCALL_BYTES - 5; move > pc - MOVE_LOOKBACK; move--)
        if (move[0] == MOVE_TO_EAX && move[2] < 2 && !move[3] && !move[4])
            return move[1] | move[2] << 8;
    return -1;
}

/* With the thread's own signal mask, so that the application's signals can still end the wait. */
static long wait_in_handler(const ucontext_t *context, long number, struct iovec buffer, long flags)
{
    uint64_t blocked = mproof_set_signal_mask(*(const uint64_t *)&context->uc_sigmask);
    long result = mproof_syscall(number, context->uc_mcontext.gregs[REG_RDI], buffer.iov_base,
                                 buffer.iov_len, flags);
    mproof_set_signal_mask(blocked);
    return result;
}

struct transfer {
    long number, flags; /* of a call that moves one of its buffers */
    const struct iovec *buffers;
    size_t count;
};

static struct transfer transfer_of(long number, const greg_t *regs, struct iovec *only)
{
    const struct msghdr *message = (const struct msghdr *)regs[REG_RSI];
    *only = (struct iovec){(void *)regs[REG_RSI], regs[REG_RDX]};
    switch (number) {
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
        return (struct transfer){number, regs[REG_R10], only, 1};
    case SYS_writev:
        return (struct transfer){SYS_write, 0, only->iov_base, only->iov_len};
    case SYS_sendmsg:
    case SYS_recvmsg:
        return (struct transfer){number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom, regs[REG_RDX],
                                 message->msg_iov, message->msg_iovlen};
    default:
        return (struct transfer){.count = 0};
    }
}

static bool receives_all(long file, long flags)
{
    int type = 0;
    socklen_t bytes = sizeof(type);
    mproof_syscall(SYS_getsockopt, file, SOL_SOCKET, SO_TYPE, &type, &bytes);
    return type == SOCK_STREAM && (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
}

/* Of a call that, left alone, returns only when all its buffers have been moved. */
static void move_the_rest(long number, ucontext_t *context)
{
    greg_t *regs = context->uc_mcontext.gregs;
    struct iovec only;
    struct transfer transfer = transfer_of(number, regs, &only);
    if (transfer.number == SYS_recvfrom && !receives_all(regs[REG_RDI], transfer.flags))
        return;
    size_t before = 0;
    for (size_t i = 0; i < transfer.count && before <= (size_t)regs[REG_RAX];
         before += transfer.buffers[i++].iov_len) {
        struct iovec whole = transfer.buffers[i];
        size_t done = regs[REG_RAX] - before;
        if (done >= whole.iov_len)
            continue;
        struct iovec rest = {(char *)whole.iov_base + done, whole.iov_len - done};
        long moved = wait_in_handler(context, transfer.number, rest, transfer.flags);
        regs[REG_RAX] += MPROOF_MAX(moved, 0);
    }
}

void mproof_interruption_undo(struct mproof_blocked_call seen, ucontext_t *context)
{
    greg_t *regs = context->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)regs[REG_RIP];
    if (regs[REG_RCX] != regs[REG_RIP] || pc[-2] != 0x0f || pc[-1] != 0x05)
        return;
    long number = interrupted_syscall(seen, pc);
    if (seen.pc == (uintptr_t)pc && regs[REG_RAX] > 0)
        move_the_rest(number, context);
    if (regs[REG_RAX] != -EINTR)
        return;
    if (number == SYS_poll || number == SYS_nanosleep || number == SYS_futex ||
        number == SYS_restart_syscall ||
        (number == SYS_clock_nanosleep && !(regs[REG_RSI] & TIMER_ABSTIME))) {
        /* The kernel knows what is left of the timeout, but only until this handler returns. */
        regs[REG_RAX] = wait_in_handler(context, SYS_restart_syscall, (struct iovec){0}, 0);
    } else if (number >= 0) {
        regs[REG_RAX] = number;
        regs[REG_RIP] -= SYSCALL_BYTES;
    }
}
