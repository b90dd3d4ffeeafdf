/* The software engine on processors that it has no translator for: it counts nothing. */
#include "wrapper/counters.h"
#include "wrapper/engine/gate.h"
#include "wrapper/engine/spin_loops.h"
#include "wrapper/sampler/new_threads.h"
#include "wrapper/unwind/objects.h"

static mproof_metric_set prepare(const struct mproof_node_facts *facts)
{
    (void)facts;
    return 0;
}

const struct mproof_counter_source mproof_engine_source = {
    .name = "software",
    .disturbs = MPROOF_TIMING_METRICS,
    .prepare = prepare,
};

__attribute__((visibility("default"))) int dlclose(void *handle)
{
    return mproof_objects_close(handle);
}

__attribute__((visibility("default"))) int pthread_create(pthread_t *thread,
                                                          const pthread_attr_t *attributes,
                                                          void *(*routine)(void *), void *argument)
{
    return mproof_sampler_pthread_create(thread, attributes, routine, argument);
}

__attribute__((visibility("default"))) int thrd_create(thrd_t *thread, thrd_start_t routine,
                                                       void *argument)
{
    return mproof_sampler_thrd_create(thread, routine, argument);
}

__attribute__((visibility("default"))) int sigaltstack(const stack_t *stack, stack_t *old)
{
    return mproof_sampler_sigaltstack(stack, old);
}

__thread struct mproof_native_call *mproof_native_call;

bool mproof_gate_leave_engine(void)
{
    return false;
}

bool mproof_is_spin_loop(uintptr_t pc)
{
    (void)pc;
    return false;
}

/* Gates call these only on a thread of the engine. */
bool mproof_gate_reached_natively(uintptr_t slot)
{
    return !slot;
}

void mproof_interval_end(uintptr_t slot)
{
    (void)slot;
}

bool mproof_interval_begin(uintptr_t slot)
{
    return !slot;
}
