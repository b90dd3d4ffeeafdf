/* Adds up the processor time of the threads that are neither the engine's nor MPI_Init's. */
#include "wrapper/engine/untracked.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/thread.h"
#include "wrapper/process/lineage.h"
#include "wrapper/process/threads.h"

enum {
    LEAST_NS = 5000000,
    LEAST_SHARE = 100, /* one part in so many of the run */
};

static int64_t started_ticks;

void mproof_untracked_start(void)
{
    started_ticks = mproof_ticks();
}

static void add_if_untracked(pid_t tid, void *worked_ns)
{
    if (!mproof_lineage_is_mpis(tid) && !mproof_thread_is_known(tid))
        *(int64_t *)worked_ns += mproof_thread_cpu_ns(tid);
}

bool mproof_untracked_have_worked(void)
{
    int64_t worked_ns = 0;
    mproof_threads_each(add_if_untracked, &worked_ns);
    return worked_ns > LEAST_NS + mproof_ticks_to_ns(mproof_ticks() - started_ticks) / LEAST_SHARE;
}
