/* The application's system calls. The caller holds the thread's lock. */
#pragma once

#include "wrapper/engine/thread.h"

/* The thread stands at a syscall instruction. Makes the call, or sends it to the stub that does. */
void mproof_syscall_begin(struct thread *thread);

/* It is back from the stub: `done`, or on its way to a signal handler. */
void mproof_syscall_end(struct thread *thread, bool done);

/* Where the child of a clone or fork begins, on the engine stack of `thread`. */
_Noreturn void mproof_thread_born(struct thread *thread);
