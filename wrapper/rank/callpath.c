/* Walks the calling thread's own stack; on any other, such as a coroutine's, the path is empty. */
#include "wrapper/rank/callpath.h"

#include <errno.h>
#include <pthread.h>

#include "wrapper/recording.h"

static MPROOF_THREAD_LOCAL struct {
    bool known;
    uintptr_t start, end;
} stack;

__attribute__((cold)) static void find_stack(void)
{
    int saved_errno = errno;
    pthread_attr_t attributes;
    void *start;
    size_t bytes;
    if (!pthread_getattr_np(pthread_self(), &attributes)) {
        if (!pthread_attr_getstack(&attributes, &start, &bytes)) {
            stack.start = (uintptr_t)start;
            stack.end = stack.start + bytes;
        }
        pthread_attr_destroy(&attributes);
    }
    stack.known = true;
    errno = saved_errno;
}

void mproof_callpath_read(const struct mproof_caller *caller, uintptr_t *callers, int most,
                          struct mproof_trail *trail)
{
    if (!stack.known)
        find_stack();
    struct mproof_frame frame = {.pc = caller->pc, .sp = caller->sp};
    trail->length = 0;
    if (frame.sp >= stack.start)
        mproof_unwind_with_trail(frame, caller->fp_slot, stack.end, callers, most, trail);
}
