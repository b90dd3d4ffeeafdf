/*
 * The functions of the C library that a native thread may not call unseen, because they install
 * signal handlers or stacks, start threads or change code. The library exports each as a few
 * instructions that ask mproof_interposed where to jump, so the real one sees its caller as it
 * always would. sched_yield is there only for the takeover.
 *
 * mmap and munmap are not among them. MPI libraries find those by name and patch them to learn of
 * freed memory, and would patch ours in place of the C library's.
 */
#pragma once

#define INTERPOSED_FUNCTIONS                                                                   \
    mprotect, pkey_mprotect, dlopen, dlmopen, dlclose, pthread_create, thrd_create, sigaction, \
        __sigaction, signal, bsd_signal, sysv_signal, __sysv_signal, sigset, siginterrupt,     \
        pthread_cancel, sigaltstack, sched_yield

#ifndef __ASSEMBLER__
#include <stdint.h>

struct interposed {
    const void *next; /* NULL until it has been looked up */
    const char name[];
};

/* With the function's first two arguments. Returns the function, or a way into the engine. */
const void *mproof_interposed(uintptr_t first, uintptr_t second, struct interposed *function);
#endif
