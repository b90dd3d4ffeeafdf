/*
 * Lets a thread run natively for most intervals, and counts the others in the engine. It changes
 * over at gates (see gate.h) and at the tasks of a thread pool. A native thread is taken back
 * in between if it runs for longer than is usual there, runs code that was never counted, or calls
 * a function that the engine has to see (see interpose.h).
 */
#pragma once

#include "wrapper/engine/thread.h"

/* Once, before any thread is attached. False if this system cannot do bursts. */
bool mproof_bursts_prepare(void);

/* For the rest, the caller is the thread itself, in the engine, and holds its lock. */

/* Forgets the thread that had this place before. */
void mproof_bursts_reset(struct thread *thread);

/* A native thread has entered the engine. True if it is to go on natively at its pc. */
bool mproof_bursts_interrupt(struct thread *thread);

/* The same for one that is about to begin a task at its pc, and for the end of that task. */
bool mproof_bursts_begin_task(struct thread *thread);
void mproof_bursts_end_task(struct thread *thread);

/* Adds the thread's native intervals to its row. The caller holds no lock. */
void mproof_bursts_update(struct thread *thread);
