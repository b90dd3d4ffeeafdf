/* What a thread does about once a millisecond. */
#pragma once

#include "wrapper/engine/thread.h"

/* Saves its counts, opens or closes its window, and samples its stack. It holds its lock. */
void mproof_periodic_run(struct thread *thread);

/* The same for a native thread, at a sample that stands for so much time in `block`.
 */
void mproof_periodic_run_natively(struct thread *thread, const struct block *block, int64_t ticks);
