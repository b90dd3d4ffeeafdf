/* Asks the kernel for their time. */
#include "wrapper/engine/x86_64/strangers.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/x86_64/thread.h"
#include "wrapper/process/lineage.h"
#include "wrapper/process/threads.h"

enum {
    LEAST_NS = 5000000,
    LEAST_SHARE = 100, /* one part in so many of the run */
};

static int64_t started_ticks;

void mproof_strangers_start(void)
{
    started_ticks = mproof_ticks();
}

static void add_if_stranger(pid_t tid, void *worked_ns)
{
    if (!mproof_lineage_is_mpis(tid) && !mproof_thread_is_known(tid))
        *(int64_t *)worked_ns += mproof_thread_cpu_ns(tid);
}

bool mproof_strangers_have_worked(void)
{
    int64_t worked_ns = 0;
    mproof_threads_each(add_if_stranger, &worked_ns);
    return worked_ns > LEAST_NS + mproof_ticks_to_ns(mproof_ticks() - started_ticks) / LEAST_SHARE;
}
