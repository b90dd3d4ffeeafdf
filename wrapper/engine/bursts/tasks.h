/*
 * The intervals of a pool's workers, which call no gate. A worker stays in the engine while it
 * waits in its OpenMP runtime or BLAS, and each task that this calls through a pointer is an
 * interval. The task returns to mproof_switch_task_end, whose unwind rules lead to its true caller.
 */
#pragma once

#include "wrapper/engine/thread.h"

/* Whether the exit that has led to the thread's pc is such a call. */
bool mproof_task_is_called(struct thread *thread, struct exit *from);

/* True if it is to run natively. */
bool mproof_task_begin(struct thread *thread);

/* The task has returned. */
void mproof_task_end(struct thread *thread);
