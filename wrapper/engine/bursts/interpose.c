/* Takes a native thread into the engine, where the function's system calls are seen. */
#include "wrapper/engine/bursts/interpose.h"

#include <dlfcn.h>

#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/takeover.h"
#include "wrapper/engine/thread.h"
#include "wrapper/sampler/new_threads.h"
#include "wrapper/unwind/objects.h"

extern struct interposed mproof_interposed_mprotect, mproof_interposed_dlclose,
    mproof_interposed_pthread_create, mproof_interposed_thrd_create, mproof_interposed_sigaltstack,
    mproof_interposed_sched_yield;

/* Other parts of the library have to see some of these calls too, also without the engine. */
static void look_up(struct interposed *function)
{
    mproof_interposed_dlclose.next = mproof_objects_close;
    mproof_interposed_pthread_create.next = mproof_sampler_pthread_create;
    mproof_interposed_thrd_create.next = mproof_sampler_thrd_create;
    mproof_interposed_sigaltstack.next = mproof_sampler_sigaltstack;
    if (!function->next)
        function->next = dlsym(RTLD_NEXT, function->name);
}

/* Allocators and collectors change the protection of data all the time. */
static bool protects_only_data(struct thread *thread, uintptr_t start, size_t bytes)
{
    mproof_thread_lock_in_gate(thread);
    bool had_code = mproof_mappings_had_code(start, start + bytes);
    mproof_thread_unlock_in_gate(thread);
    return !had_code;
}

const void *mproof_interposed(uintptr_t first, uintptr_t second, struct interposed *function)
{
    if (!function->next)
        look_up(function);
    if (function == &mproof_interposed_sched_yield) {
        mproof_takeover_await();
        return function->next;
    }
    if (function == &mproof_interposed_pthread_create || function == &mproof_interposed_thrd_create)
        mproof_takeover_await();
    struct thread *thread = mproof_this_thread();
    /* The child of a vfork has its parent's thread-local storage. */
    if (!thread || !thread->native_call.is_native || thread->native_call.slot != MPROOF_NO_GATE ||
        !mproof_engine.running || thread->tid != mproof_syscall(SYS_gettid) ||
        (function == &mproof_interposed_mprotect && protects_only_data(thread, first, second)))
        return function->next;
    thread->bursts.is_called_back = true;
    thread->pc = (uintptr_t)function->next;
    return thread->stubs.resume;
}

/* Looking one up would clear the caller's dlerror, and is not safe in a signal handler. */
__attribute__((constructor)) static void look_up_all(void)
{
    extern struct interposed *const mproof_interposed_functions[];
    for (struct interposed *const *function = mproof_interposed_functions; *function; function++)
        look_up(*function);
    dlerror();
}
