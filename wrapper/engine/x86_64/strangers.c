/* Asks the kernel for their time. */
#include "wrapper/engine/x86_64/strangers.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/proc.h"
#include "wrapper/engine/x86_64/thread.h"

enum {
    LEAST_NS = 5000000,
    LEAST_SHARE = 100, /* one part in so many of the run */
};

static int32_t known[2 * MOST_THREADS];
static size_t known_count;
static int64_t started_ticks, worked_ns;

static void note_known(int32_t tid)
{
    if (known_count < sizeof(known) / sizeof(*known))
        known[known_count++] = tid;
}

void mproof_strangers_start(void)
{
    started_ticks = mproof_ticks();
    mproof_proc_each_other_thread(note_known);
}

static void add_if_stranger(int32_t tid)
{
    for (size_t i = 0; i < known_count; i++)
        if (known[i] == tid)
            return;
    if (!mproof_thread_is_known(tid))
        worked_ns += mproof_proc_busy_ns(tid);
}

bool mproof_strangers_have_worked(void)
{
    mproof_proc_each_other_thread(add_if_stranger);
    return worked_ns > LEAST_NS + mproof_ticks_to_ns(mproof_ticks() - started_ticks) / LEAST_SHARE;
}
