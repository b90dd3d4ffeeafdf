/* The periodic work. */
#include "wrapper/engine/x86_64/beat.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/x86_64/cache.h"
#include "wrapper/engine/x86_64/observe.h"

enum {
    BEAT_US = 1000,
    WINDOW_BEAT_US = 300,
    SLOWEST_BEAT = 20,
    EXITS_PER_BEAT = 400, /* with more in use, folding them takes long and beats are rarer */
    STACK_SAMPLE_US = 2000,
    PUBLICATION_US = 250000,
    BUSY_WITHIN_US = 20000,
    SAMPLER_AFTER_US = 20000, /* opening it can take milliseconds, too long for a brief thread */
    MOST_SAMPLES = 32,
};

/* Samples outside translated code are the engine's or MPI's, whose time is not in the ledger's. */
static void share_out_time(struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    if (!ledger->sampler.ring)
        return;
    uintptr_t addresses[MOST_SAMPLES];
    const struct block *blocks[MOST_SAMPLES];
    int count = 0;
    for (int i = mproof_sampler_read(&ledger->sampler, addresses, MOST_SAMPLES); i--;)
        if ((blocks[count] = mproof_cache_block_at(thread, addresses[i])) && !blocks[count]->spins)
            count++;
    for (; count; count--)
        mproof_ledger_pay(ledger, blocks[count - 1], ledger->unpaid_ticks / count);
}

void mproof_beat_settle_all(void)
{
    struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++) {
        mproof_lock_take(&thread->lock);
        mproof_thread_fold(thread);
        mproof_ledger_publish(&thread->ledger);
        mproof_lock_release(&thread->lock);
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

bool mproof_beat_is_due(const struct thread *thread)
{
    const struct ledger *ledger = &thread->ledger;
    bool has_other_prices = ledger->traffic.roaming.class != ledger->traffic.window.roaming;
    return ledger->clock >= (has_other_prices ? ledger->soonest_beat : ledger->next_beat);
}

void mproof_beat(struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    int64_t now = ledger->clock;
    mproof_thread_fold(thread);
    share_out_time(thread);
    if (ledger->active_ticks - ledger->started_at > mproof_us_to_ticks(SAMPLER_AFTER_US))
        mproof_sampler_open(&ledger->sampler);
    if (mproof_engine.model != MODEL_OFF) {
        count_busy_threads(now);
        mproof_cache_watch(thread,
                           mproof_traffic_beat(&ledger->traffic, now, ledger->active_ticks));
    }
    if (thread->watching)
        mproof_observe_burst(thread);
    int64_t interval = mproof_us_to_ticks(thread->watching ? WINDOW_BEAT_US : BEAT_US);
    int64_t slowness = MPROOF_MIN(ledger->active_count / EXITS_PER_BEAT, SLOWEST_BEAT);
    ledger->soonest_beat = now + interval * slowness;
    ledger->next_beat = ledger->soonest_beat + interval;

    if (ledger->unstacked_ticks > mproof_us_to_ticks(STACK_SAMPLE_US)) {
        const uint64_t *regs = thread->machine.regs;
        mproof_thread_save_vectors(thread);
        mproof_code_sample_stack((struct mproof_frame){thread->pc, regs[RSP], regs[RBP], true},
                                 &thread->stack, ledger->unstacked_ticks);
        ledger->unstacked_ticks = 0;
    }
    if (now > thread->next_publication) {
        mproof_ledger_publish(&thread->ledger);
        thread->next_publication = now + mproof_us_to_ticks(PUBLICATION_US);
    }
    mproof_thread_note_delay(thread, now);
}
