/* The software engine on processors that it has no translator for: it counts nothing. */
#include "wrapper/counters.h"
#include "wrapper/engine/gate.h"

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

__thread struct mproof_native_call *mproof_native_call;

void mproof_gate_reached_natively(uintptr_t slot)
{
    (void)slot;
}
