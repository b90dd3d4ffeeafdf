/* Runs when an exit has called the engine and a tick is due. */
#include "wrapper/engine/periodic.h"

#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/traffic/observe.h"
#include "wrapper/sampler/frames.h"

enum {
    TICK_US = 1000,
    WINDOW_TICK_US = 300,
    SLOWEST_TICK = 20,
    EXITS_PER_TICK = 400, /* with more in use, flushing them takes long and ticks are rarer */
    BUSY_WITHIN_US = 20000,
    WORK_SAMPLES_IN_FULL = 16384, /* after each so many, they are taken more rarely */
    RAREST_BY_NUMBER = 15,
    WORK_PER_WALK = 12, /* in time, so that walks slow the counted code by a few percent at most */
    RAREST_BY_COST = 255,
    SAMPLES_AFTER_US = 20000, /* a brief thread would get too few */
};

static void share_out_time(struct thread *thread)
{
    const struct block *blocks[KEPT_TIME_SAMPLES];
    int count = 0;
    for (uintptr_t pc;
         count < KEPT_TIME_SAMPLES && (pc = mproof_time_samples_take(&thread->samples));)
        if ((blocks[count] = mproof_cache_block_at(thread, pc)) && !blocks[count]->spins)
            count++;
    for (; count; count--)
        mproof_time_give_to_block(&thread->counters, blocks[count - 1],
                                  thread->counters.unassigned_ticks / count);
}

void mproof_periodic_run_natively(struct thread *thread, const struct block *block, int64_t ticks)
{
    struct thread_counters *counters = &thread->counters;
    int64_t now = mproof_ticks();
    mproof_time_lap(counters);
    mproof_time_spend(counters, block, ticks);
    mproof_thread_counters_publish_when_due(counters, now);
    mproof_thread_note_delay(thread, now);
}

void mproof_periodic_sample_work(struct thread *thread, struct exit *exit)
{
    struct thread_counters *counters = &thread->counters;
    int64_t runs = mproof_exit_runs(counters, exit) - exit->runs_at_sample;
    exit->runs_at_sample += runs;
    /*
     * The gaps between samples differ from caller to caller. If a sample stood only for the gap
     * before it, the caller that follows one with long gaps would always gain.
     */
    runs = (runs + exit->runs_to_sample + *mproof_exit_counter(counters, exit) + 1) / 2;
    /* Deep stacks, and Python's above all, take long to walk. */
    int64_t rarity =
        MPROOF_MAX(MPROOF_MIN(counters->work_samples / WORK_SAMPLES_IN_FULL, RAREST_BY_NUMBER),
                   MPROOF_MIN(WORK_PER_WALK * counters->walk_ticks / (counters->usual_ticks + 1),
                              RAREST_BY_COST)) +
        1;
    /* Steps by the golden ratio spread the chosen ones evenly, and fall in with no period. */
    if ((uint64_t)++counters->work_samples * MPROOF_HASH_FACTOR > UINT64_MAX / rarity ||
        mproof_engine_is_paused())
        return;
    int64_t began = mproof_ticks();
    mproof_thread_save_vectors(thread);
    uint32_t row = mproof_sampler_enter_stack(mproof_machine_frame(&thread->machine, thread->pc));
    /* A walk in which the thread lost its core must not stop the next ones. */
    int64_t ticks =
        MPROOF_MIN(mproof_ticks() - began, 2 * counters->walk_ticks + mproof_us_to_ticks(4));
    counters->walk_ticks += (ticks - counters->walk_ticks) / 8;
    if (!row || !mproof_pool_ensure(&thread->work_tallies, (row + 1) * sizeof(struct work_tallies)))
        return;
    struct work_tallies *work = (struct work_tallies *)thread->work_tallies.start + row;
    work->figures = &mproof_frame_at(row)->figures[MPROOF_FRAME_WORK_INSTRUCTIONS];
    mproof_frame_at(row)->figures[MPROOF_FRAME_WORK_SAMPLES]++;
    int64_t flops = mproof_work_flops(&exit->work);
    for (int i = 0; i < 2; i++) {
        int64_t amount = rarity * runs * (i ? flops : exit->work.instructions);
        work->figures[i] += amount;
        mproof_block_store_record(&thread->bursts.store, &work->tallies[i], TALLY_OF_WORK + i,
                                  amount);
    }
}

/* They share the rank's part of the caches. */
static void count_busy_threads(int64_t now)
{
    uint32_t busy = 0;
    const struct thread *thread;
    for (uint32_t i = 0; (thread = mproof_thread_at(i)); i++)
        busy += now - thread->counters.last_busy < mproof_us_to_ticks(BUSY_WITHIN_US);
    if (busy != mproof_engine.busy_threads)
        mproof_engine.busy_threads = busy;
}

void mproof_periodic_run(struct thread *thread)
{
    struct thread_counters *counters = &thread->counters;
    int64_t now = counters->clock;
    mproof_thread_flush(thread);
    share_out_time(thread);
    counters->has_time_samples =
        mproof_time_samples_start(thread) &&
        counters->active_ticks - counters->started_at > mproof_us_to_ticks(SAMPLES_AFTER_US);
    if (mproof_engine.model != MODEL_OFF) {
        count_busy_threads(now);
        mproof_cache_instrument(
            thread, mproof_traffic_tick(&counters->traffic, now, counters->active_ticks));
    }
    if (thread->is_instrumenting)
        mproof_observe_strides(thread);
    int64_t interval = mproof_us_to_ticks(thread->is_instrumenting ? WINDOW_TICK_US : TICK_US);
    int64_t slowness = MPROOF_MIN(counters->active_count / EXITS_PER_TICK, SLOWEST_TICK);
    counters->next_tick_at = now + interval * (slowness + 1);

    mproof_thread_counters_publish_when_due(counters, now);
    mproof_thread_note_delay(thread, now);
}
