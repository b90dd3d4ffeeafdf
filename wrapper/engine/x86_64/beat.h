/* What a thread does about once a millisecond. */
#ifndef MPROOF_BEAT_H
#define MPROOF_BEAT_H

#include "wrapper/engine/x86_64/thread.h"

bool mproof_beat_is_due(const struct thread *thread);

/* Saves its counts, opens or closes its window, and samples its stack. It holds its lock. */
void mproof_beat(struct thread *thread);

/* Saves all that all threads have counted. The caller holds no thread's lock. */
void mproof_beat_settle_all(void);

#endif
