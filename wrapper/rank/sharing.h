/*
 * Most ranks call MPI from one thread, whatever level they ask for, and atomic instructions would
 * triple what a call costs them. So figures are updated plainly until a second thread turns up. It
 * sets mproof_recording.concurrent, and waits for the first to finish any update it has begun.
 */
#ifndef MPROOF_SHARING_H
#define MPROOF_SHARING_H

#include "wrapper/recording.h"

/* Where this thread says that it is updating; NULL before its first call. */
extern MPROOF_THREAD_LOCAL _Atomic bool *mproof_sharing_updates;

void mproof_sharing_admit(void);

/* These bracket all that depends on mproof_recording.concurrent. Nothing between them may block. */
static inline void mproof_sharing_begin_update(void)
{
    if (!mproof_sharing_updates)
        mproof_sharing_admit();
    atomic_store_explicit(mproof_sharing_updates, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void mproof_sharing_end_update(void)
{
    atomic_store_explicit(mproof_sharing_updates, false, memory_order_release);
}

#endif
