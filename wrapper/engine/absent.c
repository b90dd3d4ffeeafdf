/* The software engine on processors that it has no translator for: it counts nothing. */
#include "wrapper/counters.h"
#include "wrapper/engine/gate.h"

static void prepare(void)
{
}

static mproof_metric_set start(struct mproof_record *record, const struct mproof_node_facts *facts,
                               mproof_metric_set wanted)
{
    (void)record, (void)facts, (void)wanted;
    return 0;
}

static bool update(struct mproof_stretch next)
{
    (void)next;
    return true;
}

static void stop(bool finalizing)
{
    (void)finalizing;
}

const struct mproof_counter_source mproof_engine_source = {prepare, start, update, stop};

__thread struct mproof_passage *mproof_passage;

void mproof_gate_stray(uintptr_t slot)
{
    (void)slot;
}
