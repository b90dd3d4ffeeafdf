/* What a thread does about once a millisecond. */
#pragma once

#include "wrapper/engine/thread.h"

/* Saves its counts, and opens or closes its window. It holds its lock. */
void mproof_periodic_run(struct thread *thread);

/* The same for a native thread, at a sample that stands for so much time in `block`.
 */
void mproof_periodic_run_natively(struct thread *thread, const struct block *block, int64_t ticks);

/*
 * At an exit that is sampled, as each is in proportion to its instructions: gives the exit's work
 * since its last sample to the call stack. That tells for which callers a function does its work.
 */
void mproof_periodic_sample_work(struct thread *thread, struct exit *exit);
