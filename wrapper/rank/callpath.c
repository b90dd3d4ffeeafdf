/* Walks the calling thread's own stack; on any other, such as a coroutine's, the path is empty. */
#include "wrapper/rank/callpath.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>

#include "wrapper/recording.h"

enum {
    /* The kernel maps nothing else that close below the first thread's stack. */
    STACK_GAP_BYTES = 64 << 20
};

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

/* 0 unless it is the thread's own. For the first thread the C library would read all mappings. */
static uintptr_t end_of_stack(uintptr_t sp)
{
    uintptr_t first_end = getauxval(AT_RANDOM); /* those bytes lie just above it */
    if (first_end - sp < STACK_GAP_BYTES)
        return first_end;
    if (!stack.known)
        find_stack();
    return sp >= stack.start ? stack.end : 0;
}

void mproof_callpath_read(const struct mproof_caller *caller, uintptr_t *callers, int most,
                          struct mproof_cached_unwind *cached)
{
    struct mproof_frame frame = {.pc = caller->pc, .sp = caller->sp};
    cached->length = 0;
    mproof_unwind_and_cache(frame, caller->fp_slot, end_of_stack(frame.sp), callers, most, cached);
}
