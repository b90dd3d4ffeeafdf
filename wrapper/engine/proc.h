/* What the kernel says of this process's threads. These call the C library. */
#ifndef MPROOF_PROC_H
#define MPROOF_PROC_H

#include <stdbool.h>
#include <stdint.h>

/* Calls `visit` for each thread but the calling one. */
void mproof_proc_each_other_thread(void (*visit)(int32_t tid));

bool mproof_proc_blocks_signal(int32_t tid, int number);

/* The processor time that it has used; 0 if it has ended. */
int64_t mproof_proc_busy_ns(int32_t tid);

struct blocked_call {
    long number;
    uintptr_t pc; /* after the call's instruction; 0 if the thread is not waiting in one */
};

struct blocked_call mproof_proc_blocked_call(int32_t tid);

/*
 * A debugger knows nothing of the engine's copies: not their names, nor breakpoints in them. Other
 * tracers, such as strace, do not count.
 */
bool mproof_debugger_is_attached(void);

#endif
