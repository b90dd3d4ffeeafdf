/* Recognises a task by the call that leads to it. */
#include "wrapper/engine/bursts/tasks.h"

#include "wrapper/engine/bursts/bursts.h"
#include "wrapper/engine/mappings.h"

static bool hands_out_tasks(struct thread *thread, const struct block *call)
{
    struct code_mapping mapping;
    if (call->flow != FLOW_CALL_INDIRECT || call->through_slot)
        return false;
    if (call->pc == thread->task_caller)
        return true;
    mproof_thread_save_vectors(thread);
    return mproof_mappings_find_code(call->pc, &mapping) && mapping.has_pool;
}

bool mproof_task_is_called(struct thread *thread, struct exit *from)
{
    /* An interval that began at a gate stays whole, as it would when it runs natively. */
    if (!thread->index || !thread->native_call.has_bursts || thread->is_in_task ||
        thread->bursts.start || from->kind != EXIT_INDIRECT)
        return false;
    struct block *call = from->fragment->blocks[from->blocks - 1];
    if (!hands_out_tasks(thread, call))
        return false;
    /* Each later call is to come here too, and no trace is to follow it. */
    thread->task_caller = call->pc;
    call->target_lead = 0;
    mproof_exit_report_next(&thread->counters, from);
    return true;
}

bool mproof_task_begin(struct thread *thread)
{
    thread->is_in_task = true;
    mproof_machine_begin_task(&thread->machine);
    return mproof_bursts_begin_task(thread);
}

void mproof_task_end(struct thread *thread)
{
    thread->is_in_task = false;
    thread->pc = mproof_machine_end_task(&thread->machine);
    mproof_bursts_end_task(thread);
}
