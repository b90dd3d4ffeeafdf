/* Turns counters into counts. */
#include "wrapper/engine/ledger.h"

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

    COLD_GRANT = 127,     /* runs after which a block alone reports, to be made a trace if hot */
    MOST_IDLE_FOLDS = 31, /* waking an exit costs about as much as passing over it so often */
};

void mproof_ledger_init(struct ledger *ledger, struct exit *exits, int32_t *counters,
                        struct active_exit *active, struct pool prices)
{
    ledger->exits = exits;
    ledger->counters = counters;
    ledger->active = active;
    ledger->traffic.counts = ledger->counts;
    ledger->traffic.prices.pool = prices;
    mproof_window_init(&ledger->traffic.window);
}

void mproof_ledger_start(struct ledger *ledger, struct mproof_record_thread *row, bool leads)
{
    ledger->row = row;

    ledger->leads = leads;
    ledger->started_at = ledger->active_ticks;
    ledger->clock = mproof_ticks();
    ledger->mpi_clock = mproof_thread_mpi_ticks(ledger->clock);
}

/* Uniform in 1 to `most`. */
static int32_t random_runs(struct ledger *ledger, int64_t most)
{
    return (int32_t)(mproof_hash_word(++ledger->random) * (uint64_t)most >> 32) + 1;
}

void mproof_ledger_open(struct ledger *ledger, struct exit *exit)
{
    exit->granted = *mproof_ledger_counter(ledger, exit) = 1;
    exit->runs_to_sample = -1;
}

static void grant(struct ledger *ledger, struct exit *exit)
{
    int32_t runs =
        exit->trace ? exit->runs_to_sample : MPROOF_MIN(exit->runs_to_sample, COLD_GRANT);
    int32_t *counter = mproof_ledger_counter(ledger, exit);
    exit->runs_to_sample -= runs;
    exit->granted += runs - *counter;
    *counter = runs;
}

int64_t mproof_ledger_lap(struct ledger *ledger)
{
    int64_t now = mproof_ticks(), mpi_clock = mproof_thread_mpi_ticks(now);
    int64_t ticks = now - ledger->clock - (mpi_clock - ledger->mpi_clock);
    ledger->clock = now;
    ledger->mpi_clock = mpi_clock;
    return MPROOF_MAX(ticks, 0);
}

void mproof_ledger_pay(struct ledger *ledger, const struct block *block, int64_t ticks)
{
    if (ticks <= 0)
        return;
    ledger->unpaid_ticks -= ticks;
    mproof_code_add(block->row, MPROOF_BLOCK_NS, mproof_ticks_to_ns(ticks));
    mproof_code_vote(block->row, mproof_engine.context);
}

/* False for time spent spinning. */
static bool count_time(struct ledger *ledger, const struct block *block, int64_t ticks)
{
    ledger->counts[block->spins ? MPROOF_THREAD_WAIT_NS : MPROOF_THREAD_BUSY_NS] +=
        mproof_ticks_to_ns(ticks);
    if (block->spins)
        return false;
    ledger->unstacked_ticks += ticks;
    ledger->unpaid_ticks += ticks;
    atomic_store_explicit(&ledger->last_busy, ledger->clock, memory_order_relaxed);
    return true;
}

void mproof_ledger_spend(struct ledger *ledger, const struct exit *exit, int64_t ticks)
{
    const struct block *block = exit->fragment->blocks[exit->blocks - 1];
    if (count_time(ledger, block, ticks))
        mproof_ledger_pay(ledger, block, ticks);
}

static void count_sampled_time(struct ledger *ledger, const struct exit *exit, int64_t ticks)
{
    const struct fragment *fragment = exit->fragment;
    const struct block *block =
        mproof_fragment_block_of(fragment, random_runs(ledger, exit->work.instructions) - 1);
    if (!count_time(ledger, block, ticks))
        return;

    /* Windows and speeds go by the time that the thread ran, and not by how long it was preempted.
     */
    int64_t ran = MPROOF_MIN(ticks, 4 * ledger->usual_ticks + mproof_engine.ticks_per_ms / 20);
    ledger->usual_ticks += (ran - ledger->usual_ticks) / 8;
    /* Time in rapid polls is estimated, and may leave none here; a window must still end. */
    ledger->active_ticks += MPROOF_MAX(ran, ledger->quantum / FASTEST_INSTRUCTIONS_A_TICK);
    if (fragment->trace && fragment->trace->is_modelled) {
        struct trace_traffic *trace = &fragment->trace->traffic;
        (fragment->is_watched ? &trace->watched : &trace->plain)->ticks += ran;
    }
    /*
     * This is right for a loop that runs for long, but where code changes faster than it is
     * sampled it goes by instructions and not by time. The task clock's samples do better.
     */
    if (!ledger->sampler.ring)
        mproof_ledger_pay(ledger, block, ledger->unpaid_ticks);
}

void mproof_ledger_delay(struct ledger *ledger, int64_t ticks)
{
    if (ledger->leads)
        ledger->counts[MPROOF_TOOL_NS] += mproof_ticks_to_ns(ticks);
}

/*
 * Exits are sampled in proportion to their instructions, and get the time since the last sample.
 * A loop that has the thread to itself is sampled at a steady rate, however slow or fast it is.
 */
static void sample(struct ledger *ledger, struct exit *exit)
{
    int64_t ticks = ledger->unsampled_ticks + mproof_ledger_lap(ledger);
    ledger->unsampled_ticks = 0;
    count_sampled_time(ledger, exit, ticks);

    int64_t quantum = USUAL_QUANTUM;
    if (exit == ledger->last_sampled) {
        bool is_slow = ticks * 1000 > SAMPLE_INTERVAL_US * mproof_engine.ticks_per_ms;
        quantum = is_slow ? ledger->quantum * 3 / 4 : ledger->quantum * 4 / 3;
    }
    ledger->last_sampled = exit;
    ledger->quantum = MPROOF_MIN(MPROOF_MAX(quantum, SHORTEST_QUANTUM), LONGEST_QUANTUM);
    int64_t runs = ledger->quantum / exit->work.instructions;
    exit->runs_to_sample = (int32_t)(runs / 2 + random_runs(ledger, runs));
}

bool mproof_ledger_pass(struct ledger *ledger, struct exit *exit)
{
    exit->granted += !exit->counts;
    if (!exit->is_active)
        exit->place = ledger->active_count++;
    ledger->active[exit->place] = (struct active_exit){exit - ledger->exits, -1, 0};
    if (exit->is_active && *mproof_ledger_counter(ledger, exit))
        return false;
    exit->is_active = true;
    if (exit->runs_to_sample < 0)
        exit->runs_to_sample = random_runs(ledger, USUAL_QUANTUM / exit->work.instructions) - 1;
    bool is_sample = !exit->runs_to_sample;
    if (is_sample)
        sample(ledger, exit);
    grant(ledger, exit);
    return is_sample;
}

static void retire(struct ledger *ledger, struct exit *exit)
{
    int32_t *counter = mproof_ledger_counter(ledger, exit);
    exit->runs_to_sample += *counter - 1;
    exit->granted -= *counter - 1;
    *counter = 1;
    exit->is_active = false;
    exit->patience = MPROOF_MIN(exit->patience * 4 + 3, MOST_IDLE_FOLDS);
    struct active_exit last = ledger->active[exit->place] = ledger->active[--ledger->active_count];
    ledger->exits[last.number].place = exit->place;
}

static void fold_exit(struct ledger *ledger, struct exit *exit, int64_t runs)
{
    exit->folded += runs;
    mproof_work_count(&exit->work, runs, ledger->counts);
    if (!exit->is_changed && !exit->fragment->is_changed) {
        exit->fragment->is_changed = true;
        exit->fragment->next_changed = ledger->changed;
        ledger->changed = exit->fragment;
    }
    exit->is_changed = true;
    if (!exit->trace || !exit->trace->is_modelled) {
        ledger->counts[MPROOF_UNSEEN_BYTES] += runs * exit->work.bytes;
        return;
    }
    struct trace_traffic *trace = &exit->trace->traffic;
    struct use *use = exit->is_watched ? &trace->watched : &trace->plain;
    use->bytes += runs * exit->work.bytes;
    use->instructions += runs * exit->work.instructions;
    trace->departures += exit->departs ? runs : 0;
    mproof_traffic_note_use(&ledger->traffic, trace);
}

static void fold_active(struct ledger *ledger, struct active_exit *active, bool is_still)
{
    struct exit *exit = &ledger->exits[active->number];
    int64_t runs = exit->granted - exit->folded - active->folded_counter;
    if (runs) {
        fold_exit(ledger, exit, runs);
        int most = ledger->active_count > CROWDED_EXITS ? 1 : MOST_IDLE_FOLDS;
        active->last_fold = ledger->folds + MPROOF_MIN(exit->patience, most);
    }
    /* Most exits run only in one stretch. Those that keep coming back are kept for longer. */
    if (is_still && (!runs || !exit->patience))
        retire(ledger, exit);
}

/* Backwards, since one that retires is replaced by the last. */
static void fold_exits(struct ledger *ledger, bool is_still)
{
    uint32_t fold = ++ledger->folds;
    const int32_t *counters = ledger->counters;
    struct active_exit *first = ledger->active;
    for (uint32_t i = ledger->active_count; i--;) {
        int32_t counter = __atomic_load_n(&counters[first[i].number], __ATOMIC_RELAXED);
        if (counter != first[i].folded_counter || (int32_t)(first[i].last_fold - fold) <= 0) {
            first[i].folded_counter = counter;
            fold_active(ledger, &first[i], is_still);
        }
    }
}

void mproof_ledger_fold(struct ledger *ledger, bool is_still)
{
    fold_exits(ledger, is_still);
    mproof_traffic_price(&ledger->traffic);

    if (ledger->traffic.probing_ticks) {
        mproof_ledger_delay(ledger, ledger->traffic.probing_ticks);
        ledger->counts[MPROOF_THREAD_BUSY_NS] -= mproof_ticks_to_ns(ledger->traffic.probing_ticks);
        ledger->unpaid_ticks -= ledger->traffic.probing_ticks;
        ledger->traffic.probing_ticks = 0;
    }
    bool changed = false, paused = mproof_engine_is_paused();
    for (mproof_metric_set rest = ledger->row ? mproof_engine.metrics : 0; rest; rest &= rest - 1) {
        int metric = __builtin_ctzll(rest);
        changed |= ledger->counts[metric] != 0;
        ledger->row->counts.of[metric] += paused ? 0 : ledger->counts[metric];
        ledger->counts[metric] = 0;
    }
    if (changed)
        mproof_counters_publish(mproof_engine.record, ledger->row);
}

void mproof_ledger_publish(struct ledger *ledger)
{
    for (; ledger->changed; ledger->changed = ledger->changed->next_changed) {
        mproof_code_publish(ledger->changed);
        ledger->changed->is_changed = false;
    }
}

void mproof_ledger_forget(struct ledger *ledger)
{
    ledger->active_count = 0;
    if (ledger->sampler.ring)
        mproof_sampler_read(&ledger->sampler, NULL, 0);
    mproof_traffic_forget(&ledger->traffic);
}
