/* Admits threads that call MPI. */
#include "wrapper/rank/sharing.h"

enum {
    /* The first thread uses no fence; by then its stores have long left any store buffer. */
    SETTLE_NS = 200000,
    /* A signal handler may have jumped out of its update. */
    PATIENCE_NS = 1000000000,
};

MPROOF_THREAD_LOCAL _Atomic bool *mproof_sharing_updates;

static void become_concurrent(const _Atomic bool *first_updates)
{
    mproof_recording.concurrent = true;
    int64_t start_ns = mproof_clock_ns(CLOCK_MONOTONIC), waited_ns = 0;
    while (waited_ns < SETTLE_NS || (*first_updates && waited_ns < PATIENCE_NS)) {
        sched_yield();
        waited_ns = mproof_clock_ns(CLOCK_MONOTONIC) - start_ns;
    }
}

void mproof_sharing_admit(void)
{
    static mproof_lock lock;
    static bool has_first;
    static _Atomic bool first_updates;
    static MPROOF_THREAD_LOCAL _Atomic bool unwatched;

    if (mproof_sharing_updates)
        return;
    mproof_lock_take(&lock);
    if (has_first && !mproof_recording.concurrent)
        become_concurrent(&first_updates);
    mproof_sharing_updates = has_first ? &unwatched : &first_updates;
    has_first = true;
    mproof_lock_release(&lock);
}
