/* Counts the exit, does what the clock calls for, and finds the next fragment. */
#include "wrapper/engine/dispatch.h"

#include "wrapper/engine/bursts/bursts.h"
#include "wrapper/engine/bursts/tasks.h"
#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/periodic.h"
#include "wrapper/engine/plan.h"
#include "wrapper/engine/signals.h"
#include "wrapper/engine/syscalls.h"
#include "wrapper/engine/traffic/observe.h"
#include "wrapper/engine/watch.h"

static void pass_exit(struct thread *thread, struct exit *exit)
{
    thread->pc = exit->kind == EXIT_INDIRECT ? thread->target : exit->target;
    if (exit->kind > EXIT_INDIRECT)
        return;
    thread->last_exit = exit;
    if (exit->kind == EXIT_INDIRECT)
        mproof_block_note_target(exit->fragment->blocks[exit->blocks - 1], thread->pc);
    if (!mproof_exit_pass(&thread->counters, exit))
        return;
    mproof_periodic_sample_work(thread, exit);
    if (exit->fragment->trace) {
        mproof_cache_model_trace(thread, exit->fragment->trace);
        mproof_observe_addresses(thread, exit);
    }
    if (thread->counters.clock >= thread->counters.next_tick_at) {
        mproof_periodic_run(thread);
        mproof_watch_tick(thread, exit);
    }
}

static void go_on(struct thread *thread, struct exit *from, bool indirectly)
{
    struct machine *machine = &thread->machine;
    if (thread->pc == (uintptr_t)mproof_switch_task_end) {
        mproof_task_end(thread);
        from = NULL;
        indirectly = false;
    }
    machine->resume = (void *)thread->pc;
    if (!mproof_engine.running) {
        mproof_native_call = NULL;
        return;
    }
    if (thread->native_call.is_native && mproof_bursts_interrupt(thread))
        return;
    if (from && mproof_task_is_called(thread, from) && mproof_task_begin(thread))
        return;
    bool is_watched = mproof_watch_goes_on(thread, from);
    if (from && from->fragment && from->fragment->is_watched)
        from = NULL; /* it must never be linked */
    uint8_t *linked = from && !is_watched ? mproof_cache_follow(thread, from) : NULL;
    if (linked) {
        machine->resume = linked;
        return;
    }
    const struct block *block = mproof_cache_reach(thread, from, indirectly);
    if (!block)
        thread->lost_at = thread->pc;
    else if (block->kind == BLOCK_SYSCALL)
        mproof_syscall_begin(thread);
    else
        machine->resume = (is_watched ? mproof_watch_copy(thread, block) : block->fragment)->entry;
}

static void handle(struct thread *thread, int32_t reason)
{
    mproof_thread_note_rest(thread, false);
    if (reason >= 0) {
        struct exit *exit = &thread->counters.exits[reason];
        pass_exit(thread, exit);
        go_on(thread, exit, exit->kind == EXIT_INDIRECT);
        return;
    }
    if (reason == REASON_LOOKUP_MISS)
        thread->pc = thread->target;
    if (reason == REASON_TASK_DONE)
        thread->pc = (uintptr_t)mproof_switch_task_end;
    if (thread->in_syscall)
        mproof_syscall_end(thread, reason == REASON_SYSCALL_DONE);
    if (thread->faulted)
        mproof_signal_translate_fault(thread);
    go_on(thread, NULL, reason == REASON_LOOKUP_MISS);
}

void mproof_dispatch(struct thread *thread)
{
    struct machine *machine = &thread->machine;
    int32_t reason = thread->reason;
    mproof_lock_take(&thread->lock);
    machine->mid_fragment = reason >= REASON_PROBE;
    if (machine->mid_fragment) {
        struct probe *probe = (struct probe *)(thread->data.start + (reason - REASON_PROBE));
        mproof_observe(thread, probe);
        machine->resume = probe->back;
    } else {
        uintptr_t sp = machine->regs[STACK_POINTER];
        if (sp < thread->signal_stack_start || sp > thread->signal_stack_end)
            machine->on_signal_stack = false;
        handle(thread, reason);
        mproof_thread_restore_vectors(thread);
        mproof_thread_count_delay(thread);
    }
    mproof_lock_release(&thread->lock);
}
