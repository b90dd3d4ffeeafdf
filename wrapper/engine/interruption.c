/* Carries the call on, or has it made again. */
#include "wrapper/engine/interruption.h"

#include <errno.h>
#include <linux/major.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "wrapper/engine/arch.h"
#include "wrapper/engine/system.h"

/* With the thread's own signal mask, so that the application's signals can still end the wait. */
static long wait_in_handler(const ucontext_t *context, long number, struct iovec buffer, long flags)
{
    uint64_t blocked = mproof_set_signal_mask(*(const uint64_t *)&context->uc_sigmask);
    long result = mproof_syscall(number, mproof_context_syscall(context).arguments[0],
                                 buffer.iov_base, buffer.iov_len, flags);
    mproof_set_signal_mask(blocked);
    return result;
}

struct transfer {
    long number, flags; /* of a call that moves one of its buffers */
    const struct iovec *buffers;
    size_t count;
};

static struct transfer transfer_of(long number, const uintptr_t *arguments, struct iovec *only)
{
    const struct msghdr *message = (const struct msghdr *)arguments[1];
    *only = (struct iovec){(void *)arguments[1], (long)arguments[2]};
    switch (number) {
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
        return (struct transfer){number, (long)arguments[3], only, 1};
    case SYS_writev:
        return (struct transfer){SYS_write, 0, only->iov_base, only->iov_len};
    case SYS_sendmsg:
    case SYS_recvmsg:
        return (struct transfer){number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom,
                                 (long)arguments[2], message->msg_iov, message->msg_iovlen};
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
    struct syscall call = mproof_context_syscall(context);
    long *result = mproof_context_syscall_result(context);
    struct iovec only;
    struct transfer transfer = transfer_of(number, call.arguments, &only);
    if (transfer.number == SYS_recvfrom && !receives_all((long)call.arguments[0], transfer.flags))
        return;
    size_t before = 0;
    for (size_t i = 0; i < transfer.count && before <= (size_t)*result;
         before += transfer.buffers[i++].iov_len) {
        struct iovec whole = transfer.buffers[i];
        size_t done = *result - before;
        if (done >= whole.iov_len)
            continue;
        struct iovec rest = {(char *)whole.iov_base + done, whole.iov_len - done};
        long moved = wait_in_handler(context, transfer.number, rest, transfer.flags);
        *result += MPROOF_MAX(moved, 0);
    }
}

bool mproof_interruption_can_undo(const struct mproof_blocked_call *call)
{
    struct stat file = {0};
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
        /* These devices, such as /dev/zero, fill the whole buffer unless a signal comes. */
        mproof_syscall(SYS_fstat, call->arguments[0], &file);
        return !S_ISCHR(file.st_mode) || major(file.st_rdev) != MEM_MAJOR;
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_pwritev2:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_vmsplice:
    case SYS_copy_file_range:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
    case SYS_getrandom:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_ioctl:
        return false;
    default:
        return true;
    }
}

/* Calls with a timeout, of which the kernel keeps what is left. */
static bool can_restart(long number, const ucontext_t *context)
{
#ifdef SYS_poll
    if (number == SYS_poll)
        return true;
#endif
    return number == SYS_nanosleep || number == SYS_futex || number == SYS_restart_syscall ||
           (number == SYS_clock_nanosleep &&
            !(mproof_context_syscall(context).arguments[1] & TIMER_ABSTIME));
}

void mproof_interruption_undo(const struct mproof_blocked_call *seen, ucontext_t *context)
{
    if (!mproof_context_is_after_syscall(context))
        return;
    long number = seen->pc == *mproof_context_pc(context) ? seen->number
                                                          : mproof_context_guess_syscall(context);
    long *result = mproof_context_syscall_result(context);
    if (*result > 0)
        move_the_rest(number, context);
    if (*result != -EINTR)
        return;
    /* The kernel forgets the timeout once this handler returns. */
    if (can_restart(number, context))
        *result = wait_in_handler(context, SYS_restart_syscall, (struct iovec){0}, 0);
    else if (number >= 0)
        mproof_context_repeat_syscall(context, number);
}
