/* Counts the exit, does what the clock calls for, and finds the next fragment. */
#include "wrapper/engine/x86_64/dispatch.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/x86_64/cache.h"
#include "wrapper/engine/x86_64/observe.h"
#include "wrapper/engine/x86_64/signals.h"
#include "wrapper/engine/x86_64/syscalls.h"

enum {
    BEAT_US = 1000,
    WINDOW_BEAT_US = 300,
    STACK_SAMPLE_US = 2000,
    PUBLICATION_US = 250000,
    BUSY_WITHIN_US = 20000,
};

void mproof_dispatch_settle(void)
{
    struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++) {
        mproof_lock_take(&thread->lock);
        mproof_thread_fold(thread);
        mproof_cache_publish(thread);
        mproof_lock_give(&thread->lock);
    }
}

/* They share the rank's part of the caches. */
static void count_busy_threads(int64_t now)
{
    uint32_t busy = 0;
    const struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++)
        busy += now - thread->ledger.last_busy < mproof_us_to_ticks(BUSY_WITHIN_US);
    if (busy != mproof_engine.busy_threads)
        mproof_engine.busy_threads = busy;
}

static void beat(struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    int64_t now = ledger->clock;
    mproof_thread_fold(thread);
    if (mproof_engine.model != MODEL_OFF) {
        count_busy_threads(now);
        mproof_cache_watch(thread,
                           mproof_traffic_beat(&ledger->traffic, now, ledger->active_ticks));
    }
    if (thread->watching)
        mproof_observe_burst(thread);
    ledger->next_beat = now + mproof_us_to_ticks(thread->watching ? WINDOW_BEAT_US : BEAT_US);

    if (ledger->unstacked_ticks > mproof_us_to_ticks(STACK_SAMPLE_US)) {
        const uint64_t *regs = thread->machine.regs;
        mproof_thread_save_vectors(thread);
        mproof_code_sample_stack((struct mproof_frame){thread->pc, regs[RSP], regs[RBP], true},
                                 &thread->stack, ledger->unstacked_ticks);
        ledger->unstacked_ticks = 0;
    }
    if (now > thread->next_publication) {
        mproof_cache_publish(thread);
        thread->next_publication = now + mproof_us_to_ticks(PUBLICATION_US);
    }
    mproof_thread_note_delay(thread, now);
}

static void pass_exit(struct thread *thread, struct exit *exit)
{
    thread->pc = exit->kind == EXIT_INDIRECT ? thread->target : exit->target;
    if (exit->kind > EXIT_INDIRECT)
        return;
    thread->last_exit = exit;
    if (mproof_ledger_pass(&thread->ledger, exit) &&
        thread->ledger.clock >= thread->ledger.next_beat)
        beat(thread);
}

static void go_on(struct thread *thread, struct exit *from, bool indirectly)
{
    struct machine *machine = &thread->machine;
    machine->resume = (void *)thread->pc;
    if (!mproof_engine.running) {
        mproof_passage = NULL;
        return;
    }
    const struct block *block = mproof_cache_reach(thread, from, indirectly);
    if (!block)
        thread->lost_at = thread->pc;
    else if (block->kind == BLOCK_SYSCALL)
        mproof_syscall_begin(thread);
    else
        machine->resume = block->fragment->entry;
}

static void handle(struct thread *thread, int32_t reason)
{
    thread->is_waiting = false;
    if (reason >= 0) {
        struct exit *exit = &thread->ledger.exits[reason];
        pass_exit(thread, exit);
        go_on(thread, exit, exit->kind == EXIT_INDIRECT);
        return;
    }
    if (reason == REASON_NO_DOORWAY)
        thread->pc = thread->target;
    if (thread->in_syscall)
        mproof_syscall_end(thread, reason == REASON_SYSCALL_DONE);
    if (thread->faulted)
        mproof_signal_translate_fault(thread);
    go_on(thread, NULL, reason == REASON_NO_DOORWAY);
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
        uintptr_t sp = machine->regs[RSP];
        if (sp < thread->signal_stack_start || sp > thread->signal_stack_end)
            machine->on_signal_stack = false;
        handle(thread, reason);
        mproof_thread_restore_vectors(thread);
        mproof_thread_count_delay(thread);
    }
    mproof_lock_give(&thread->lock);
}
