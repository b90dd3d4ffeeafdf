/* Turns counters into counts. */
#include "wrapper/engine/thread_counters.h"

#include "wrapper/counters.h"
#include "wrapper/engine/code_account.h"
#include "wrapper/engine/engine.h"

enum {
    USUAL_QUANTUM = 400000,
    SHORTEST_QUANTUM = 4000,
    LONGEST_QUANTUM = 1500000,
    SAMPLE_INTERVAL_US = 50,
    FASTEST_INSTRUCTIONS_A_TICK = 6,
    CROWDED_EXITS = 4000, /* that no longer fit in cache, so passing over one costs more */
    FLUSH_BATCH = 64,
    WAKE_AHEAD = 16,

    SHORTEST_PUBLICATION_MS = 256,
    LONGEST_PUBLICATION_MS = 4096,
    PUBLICATION_SHARE = 1024, /* of the time may go into publishing */

    COLD_RUNS = 127,        /* runs after which a block alone reports, to be made a trace if hot */
    MOST_IDLE_FLUSHES = 31, /* waking an exit costs about as much as passing over it so often */
};

void mproof_thread_counters_init(struct thread_counters *counters, struct exit *exits,
                                 int32_t *values, struct active_exit *active, struct pool ratios,
                                 struct block_store *store)
{
    counters->store = store;
    counters->exits = exits;
    counters->values = values;
    counters->active = active;
    counters->traffic.counts = counters->unflushed;
    counters->traffic.revisions = counters->estimated;
    counters->traffic.ratios.pool = ratios;
}

void mproof_thread_counters_start(struct thread_counters *counters,
                                  struct mproof_record_thread *row, bool is_first)
{
    counters->row = row;

    counters->is_first = is_first;
    counters->has_time_samples = false;
    counters->started_at = counters->active_ticks;
    counters->clock = mproof_ticks();
    counters->mpi_clock = mproof_thread_mpi_ticks(counters->clock);
}

/* Uniform in 1 to `most`. */
static int32_t random_runs(struct thread_counters *counters, int64_t most)
{
    return (int32_t)(mproof_hash_word(++counters->random) * (uint64_t)most >> 32) + 1;
}

void mproof_exit_open(struct thread_counters *counters, struct exit *exit)
{
    exit->loaded = *mproof_exit_counter(counters, exit) = 1;
    exit->runs_to_sample = -1;
}

static void reload(struct thread_counters *counters, struct exit *exit)
{
    int32_t runs = exit->trace ? exit->runs_to_sample : MPROOF_MIN(exit->runs_to_sample, COLD_RUNS);
    int32_t *counter = mproof_exit_counter(counters, exit);
    exit->runs_to_sample -= runs;
    exit->loaded += runs - *counter;
    *counter = runs;
}

int64_t mproof_time_lap(struct thread_counters *counters)
{
    int64_t now = mproof_ticks(), mpi_clock = mproof_thread_mpi_ticks(now);
    int64_t ticks = now - counters->clock - (mpi_clock - counters->mpi_clock);
    counters->clock = now;
    counters->mpi_clock = mpi_clock;
    return MPROOF_MAX(ticks, 0);
}

void mproof_time_give_to_block(struct thread_counters *counters, const struct block *block,
                               int64_t ticks)
{
    if (ticks <= 0)
        return;
    counters->unassigned_ticks -= ticks;
    mproof_code_add(block->row, MPROOF_BLOCK_NS, mproof_ticks_to_ns(ticks));
    mproof_code_vote(block->row, mproof_engine.context);
}

/* False for time spent spinning. */
static bool count_time(struct thread_counters *counters, const struct block *block, int64_t ticks)
{
    counters->unflushed[block->spins ? MPROOF_THREAD_WAIT_NS : MPROOF_THREAD_BUSY_NS] +=
        mproof_ticks_to_ns(ticks);
    if (block->spins)
        return false;
    counters->unassigned_ticks += ticks;
    atomic_store_explicit(&counters->last_busy, counters->clock, memory_order_relaxed);
    return true;
}

void mproof_time_spend(struct thread_counters *counters, const struct block *block, int64_t ticks)
{
    if (count_time(counters, block, ticks))
        mproof_time_give_to_block(counters, block, ticks);
}

void mproof_time_spend_at_exit(struct thread_counters *counters, const struct exit *exit,
                               int64_t ticks)
{
    mproof_time_spend(counters, exit->fragment->blocks[exit->blocks - 1], ticks);
}

static void count_sampled_time(struct thread_counters *counters, const struct exit *exit,
                               int64_t ticks)
{
    const struct fragment *fragment = exit->fragment;
    const struct block *block =
        mproof_fragment_block_of(fragment, random_runs(counters, exit->work.instructions) - 1);
    if (!count_time(counters, block, ticks))
        return;

    /* Windows and speeds go by the time that the thread ran, and not by how long it was preempted.
     */
    int64_t ran = MPROOF_MIN(ticks, 4 * counters->usual_ticks + mproof_engine.ticks_per_ms / 20);
    counters->usual_ticks += (ran - counters->usual_ticks) / 8;
    /* Time in rapid polls is estimated, and may leave none here; a window must still end. */
    counters->active_ticks += MPROOF_MAX(ran, counters->quantum / FASTEST_INSTRUCTIONS_A_TICK);
    if (fragment->trace && fragment->trace->is_modelled) {
        struct trace_traffic *trace = &fragment->trace->traffic;
        (fragment->is_instrumented ? &trace->instrumented : &trace->plain)->ticks += ran;
    }
    /*
     * This is right for a loop that runs for long, but where code changes faster than it is
     * sampled it goes by instructions and not by time. The timer's samples do better.
     */
    if (!counters->has_time_samples)
        mproof_time_give_to_block(counters, block, counters->unassigned_ticks);
}

void mproof_time_add_delay(struct thread_counters *counters, int64_t ticks)
{
    counters->delay_ticks += ticks;
    if (counters->is_first)
        counters->unflushed[MPROOF_TOOL_NS] += mproof_ticks_to_ns(ticks);
}

/*
 * Exits are sampled in proportion to their instructions, and get the time since the last sample.
 * A loop that has the thread to itself is sampled at a steady rate, however slow or fast it is.
 */
static void sample(struct thread_counters *counters, struct exit *exit)
{
    int64_t ticks = counters->unsampled_ticks + mproof_time_lap(counters);
    counters->unsampled_ticks = 0;
    count_sampled_time(counters, exit, ticks);

    int64_t quantum = USUAL_QUANTUM;
    if (exit == counters->last_sampled) {
        bool is_slow = ticks * 1000 > SAMPLE_INTERVAL_US * mproof_engine.ticks_per_ms;
        quantum = is_slow ? counters->quantum * 3 / 4 : counters->quantum * 4 / 3;
    }
    counters->last_sampled = exit;
    counters->quantum = MPROOF_MIN(MPROOF_MAX(quantum, SHORTEST_QUANTUM), LONGEST_QUANTUM);
    int64_t runs = counters->quantum / exit->work.instructions;
    exit->runs_to_sample = (int32_t)(runs / 2 + random_runs(counters, runs));
}

bool mproof_exit_pass(struct thread_counters *counters, struct exit *exit)
{
    exit->loaded += !exit->counts;
    if (!exit->is_active)
        exit->place = counters->active_count++;
    counters->active[exit->place] = (struct active_exit){exit - counters->exits, -1, 0};
    if (exit->is_active && *mproof_exit_counter(counters, exit))
        return false;
    exit->is_active = true;
    if (exit->runs_to_sample < 0)
        exit->runs_to_sample = random_runs(counters, USUAL_QUANTUM / exit->work.instructions) - 1;
    bool is_sample = !exit->runs_to_sample;
    if (is_sample)
        sample(counters, exit);
    reload(counters, exit);
    return is_sample;
}

void mproof_exits_wake(struct thread_counters *counters, const struct block_counts *sample)
{
    /* Its later entries may have run in only a few of its intervals. */
    for (uint32_t i = 0; i < MPROOF_MIN(sample->count, sample->latest_count); i++) {
        __builtin_prefetch(sample->entries[MPROOF_MIN(i + WAKE_AHEAD, sample->count - 1)].tally);
        struct tally *tally = sample->entries[i].tally;
        struct exit *exit = MPROOF_OWNER(struct exit, tally, tally);
        if (tally->role != TALLY_OF_EXIT || exit->is_active || !exit->counts ||
            exit->runs_to_sample < 0)
            continue;
        exit->is_active = true;
        exit->runs_to_sample++;
        reload(counters, exit);
        exit->place = counters->active_count++;
        counters->active[exit->place] = (struct active_exit){exit - counters->exits, -1, 0};
    }
}

void mproof_exit_report_next(struct thread_counters *counters, struct exit *exit)
{
    int32_t *counter = mproof_exit_counter(counters, exit);
    exit->runs_to_sample += *counter - 1;
    exit->loaded -= *counter - 1;
    *counter = 1;
}

static void retire(struct thread_counters *counters, struct exit *exit)
{
    mproof_exit_report_next(counters, exit);
    exit->is_active = false;
    exit->patience = MPROOF_MIN(exit->patience * 4 + 3, MOST_IDLE_FLUSHES);
    struct active_exit last = counters->active[exit->place] =
        counters->active[--counters->active_count];
    counters->exits[last.number].place = exit->place;
}

static void flush_exit(struct thread_counters *counters, struct exit *exit, int64_t runs)
{
    exit->flushed += runs;
    mproof_work_count(&exit->work, runs, counters->unflushed);
    mproof_code_note_change(&counters->store->changed, exit);
    mproof_block_store_record(counters->store, &exit->tally, TALLY_OF_EXIT, runs);
    if (!exit->trace || !exit->trace->is_modelled) {
        counters->unflushed[MPROOF_UNSEEN_BYTES] += runs * exit->work.bytes;
        return;
    }
    struct trace_traffic *trace = &exit->trace->traffic;
    struct use *use = exit->is_instrumented ? &trace->instrumented : &trace->plain;
    use->bytes += runs * exit->work.bytes;
    use->instructions += runs * exit->work.instructions;
    mproof_traffic_note_use(&counters->traffic, trace);
}

static void charge_traffic(struct thread_counters *counters)
{
    struct trace_traffic *used = counters->traffic.used;
    mproof_traffic_charge(&counters->traffic);
    for (; used; used = used->next_used) {
        struct trace *trace = MPROOF_OWNER(struct trace, traffic, used);
        for (int kind = 0; kind < ESTIMATED_KINDS; kind++) {
            mproof_block_store_record(counters->store, &trace->tallies[kind], TALLY_OF_TRACE + kind,
                                      used->latest[kind]);
            used->unpublished[kind] += used->latest[kind];
            used->latest[kind] = 0;
        }
    }
}

static void flush_active(struct thread_counters *counters, struct active_exit *active,
                         bool is_still)
{
    struct exit *exit = &counters->exits[active->number];
    int64_t runs = exit->loaded - exit->flushed - active->flushed_counter;
    if (runs) {
        flush_exit(counters, exit, runs);
        int most = counters->active_count > CROWDED_EXITS ? 1 : MOST_IDLE_FLUSHES;
        active->last_flush = counters->flushes + MPROOF_MIN(exit->patience, most);
    }
    /* Most exits run only in one stretch. Those that keep coming back are kept for longer. */
    if (is_still && (!runs || !exit->patience))
        retire(counters, exit);
}

/*
 * Backwards, since one that retires is replaced by the last. The program has pushed exits and
 * traces out of the caches, so those of a batch are all asked for before any is needed.
 */
static void flush_exits(struct thread_counters *counters, bool is_still)
{
    uint32_t flush = ++counters->flushes;
    const int32_t *values = counters->values;
    struct active_exit *first = counters->active, *batch[FLUSH_BATCH];
    for (uint32_t i = counters->active_count; i;) {
        int count = 0;
        while (i && count < FLUSH_BATCH) {
            struct active_exit *active = &first[--i];
            int32_t counter = __atomic_load_n(&values[active->number], __ATOMIC_RELAXED);
            if (counter == active->flushed_counter && (int32_t)(active->last_flush - flush) > 0)
                continue;
            active->flushed_counter = counter;
            __builtin_prefetch(&counters->exits[active->number].loaded, 1);
            __builtin_prefetch(&counters->exits[active->number].tally, 1);
            batch[count++] = active;
        }
        for (int k = 0; k < count; k++) {
            const struct trace *trace = counters->exits[batch[k]->number].trace;
            if (trace) {
                __builtin_prefetch(&trace->is_modelled, 1);
                __builtin_prefetch(&trace->traffic.is_used, 1);
            }
        }
        for (int k = 0; k < count; k++)
            flush_active(counters, batch[k], is_still);
    }
}

void mproof_thread_counters_flush(struct thread_counters *counters, bool is_still)
{
    flush_exits(counters, is_still);
    charge_traffic(counters);

    if (counters->traffic.probing_ticks) {
        mproof_time_add_delay(counters, counters->traffic.probing_ticks);
        counters->unflushed[MPROOF_THREAD_BUSY_NS] -=
            mproof_ticks_to_ns(counters->traffic.probing_ticks);
        counters->unassigned_ticks -= counters->traffic.probing_ticks;
        counters->traffic.probing_ticks = 0;
    }
    mproof_thread_counters_save(counters);
}

void mproof_thread_counters_save(struct thread_counters *counters)
{
    bool changed = false, paused = mproof_engine_is_paused();
    /* Bursts are steered by the engine's own counts, also where hardware supplies the totals. */
    mproof_metric_set followed = mproof_engine.metrics | WORK_METRICS |
                                 MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES) |
                                 MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES);
    for (mproof_metric_set rest = counters->row ? followed : 0; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        if (!(counters->unflushed[metric] | counters->estimated[metric]))
            continue;
        int64_t amount = counters->unflushed[metric] + counters->estimated[metric];
        changed = true;
        if (!paused && mproof_engine.metrics & MPROOF_METRIC_BIT(metric))
            counters->row->counts.of[metric] += amount;
        counters->interval_work[metric] += counters->unflushed[metric];
        counters->unflushed[metric] = counters->estimated[metric] = 0;
    }
    if (changed)
        mproof_counters_publish(mproof_engine.record, counters->row);
}

void mproof_thread_counters_publish(struct thread_counters *counters)
{
    struct block_store *store = counters->store;
    mproof_block_store_pay(store);
    for (; store->changed; store->changed = store->changed->next_changed) {
        mproof_code_publish(store->changed);
        store->changed->is_changed = false;
    }
}

void mproof_thread_counters_publish_when_due(struct thread_counters *counters, int64_t now)
{
    if (now < counters->next_publication)
        return;
    int64_t began = mproof_ticks();
    mproof_thread_counters_publish(counters);
    int64_t wanted = (mproof_ticks() - began) * PUBLICATION_SHARE / mproof_engine.ticks_per_ms;
    int64_t spacing_ms = SHORTEST_PUBLICATION_MS;
    while (spacing_ms < MPROOF_MIN(wanted, LONGEST_PUBLICATION_MS))
        spacing_ms *= 2;
    counters->next_publication =
        mproof_next_shared_moment(now, spacing_ms * mproof_engine.ticks_per_ms);
}

void mproof_thread_counters_forget(struct thread_counters *counters)
{
    counters->active_count = 0;
    counters->store->is_full = counters->store->code_is_gone = true;
    mproof_traffic_forget(&counters->traffic);
}
