/* Goes by where the thread was. */
#include "wrapper/rank/activity.h"

#include <dlfcn.h>

#include "wrapper/engine/spin_loops.h"
#include "wrapper/process/runtimes.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/rank/waiting.h"

enum {
    YIELD_BYTES = 32 /* the C library's sched_yield is little but its system call */
};

static uintptr_t real_sched_yield;

/* By its name alone, it would be the one that this library exports. */
__attribute__((constructor)) static void find_sched_yield(void)
{
    real_sched_yield = (uintptr_t)dlsym(RTLD_NEXT, "sched_yield");
}

static enum mproof_activity activity_of(const struct mproof_sample *sample)
{
    uintptr_t pc = sample->frame.pc;
    struct mproof_loaded_object object;
    if (sample->is_in_gate || mproof_timing.site)
        return MPROOF_IS_IN_MPI;
    const char *file_name = mproof_objects_find(pc, &object) ? basename(object.name) : "";
    if (mproof_is_openmp_runtime(file_name))
        return MPROOF_AWAITS_TEAM;
    if (!strcmp(file_name, "linux-vdso.so.1"))
        return MPROOF_READS_CLOCK;
    bool spins = pc - real_sched_yield < YIELD_BYTES ||
                 (!sample->is_after_syscall && mproof_is_spin_loop(pc));
    return spins ? MPROOF_SPINS : MPROOF_WORKS;
}

void mproof_activity_judge(struct mproof_sample *sample)
{
    enum mproof_activity activity = activity_of(sample);
    sample->is_waiting = activity == MPROOF_SPINS || activity == MPROOF_AWAITS_TEAM;
    mproof_waiting_sample(activity, sample->figures[MPROOF_FRAME_CPU_NS]);
}
