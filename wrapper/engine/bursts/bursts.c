/* Ends and begins intervals, and decides which are counted. */
#include "wrapper/engine/bursts/bursts.h"

#include <pthread.h>

#include "common/log.h"
#include "wrapper/engine/bursts/schedule.h"
#include "wrapper/engine/code_cache.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/mappings.h"
#include "wrapper/engine/periodic.h"
#include "wrapper/engine/signals.h"
#include "wrapper/recording.h"

enum {
    /* A thread is counted in full for about 0.2 s, so that a short job is exact at little cost. */
    WARM_UP_INSTRUCTIONS = 1000000000,
    INSTRUCTIONS_A_BOUNDARY = 100000, /* so that a loop of bare MPI calls soon leaves the engine */
    WARM_UP_UPKEEP_US = 40000,        /* ends it sooner where intervals run through much code */
    BURST_INTERVALS = 1000,           /* are sample enough, and end a burst early */
    SIGNAL_LOOK_US = 10000,
};

static pthread_key_t thread_key;

/* A gate that returns into the engine, so that a thread that ends is seen to. */
__attribute__((section("mproof_gates"))) static void end_in_engine(void *thread)
{
    MPROOF_GATE_FRAME;
    struct bursts *bursts = &((struct thread *)thread)->bursts;
    bursts->is_warm = false;
    bursts->stays_in_engine = true;
}

/* The parent's timers are not inherited, and what a child does is not the rank's work. */
static void stay_native_in_child(void)
{
    if (!mproof_engine.running)
        return;
    mproof_engine.running = false;
    mproof_native_call = NULL;
    mproof_signals_give_back_in_child();
}

bool mproof_bursts_prepare(void)
{
    return mproof_engine.has_time_samples &&
           mproof_mappings_find((uintptr_t)end_in_engine, &mproof_engine.own_code_start,
                                &mproof_engine.own_code_end) &&
           !pthread_key_create(&thread_key, end_in_engine) &&
           !pthread_atfork(NULL, NULL, stay_native_in_child);
}

static void forget_sites(struct thread *thread)
{
    struct bursts *bursts = &thread->bursts;
    mproof_block_store_empty(&bursts->store);
    bursts->boundaries.buckets = NULL;
    bursts->start = bursts->end = NULL;
    bursts->estimates.unpaid = bursts->estimates.advanced = NULL;
}

void mproof_bursts_reset(struct thread *thread)
{
    struct bursts *bursts = &thread->bursts;
    forget_sites(thread);
    bursts->is_warm = bursts->is_called_back = bursts->is_taken_back = thread->is_in_task = false;
    bursts->stays_in_engine = false;
    bursts->warm_up_instructions = bursts->estimates.flops = bursts->estimates.ticks = 0;
    bursts->estimates.cost_ticks = 0;
    bursts->estimates.store = bursts->boundaries.store = &bursts->store;
    bursts->estimates.counts = thread->counters.estimated;
    bursts->estimates.ticks_per_us = mproof_us_to_ticks(1);
    thread->native_call.has_bursts = mproof_engine.has_bursts;
}

static uint32_t current_phase(void)
{
    return atomic_load_explicit(&mproof_engine.nest, memory_order_relaxed);
}

/* Any other thread may be in the midst of an interval when the pause ends. */
static bool has_paused(const struct thread *thread)
{
    return mproof_engine_is_paused() && thread == mproof_engine.marker;
}

static struct boundary_key key_of_gate(uintptr_t slot)
{
    return (struct boundary_key){*(const uintptr_t *)slot, slot, current_phase()};
}

static struct boundary *find_or_add(struct thread *thread, struct boundary_key key, bool is_gate)
{
    struct boundary_table *table = &thread->bursts.boundaries;
    struct boundary *boundary = mproof_boundary_find(table, key);
    return boundary ? boundary : mproof_boundary_add(table, key, is_gate ? &thread->stack : NULL);
}

/* Programs repeat the order of their boundaries, so the one that came after `last` is kept. */
static struct boundary *find_gate(struct thread *thread, struct boundary *last, uintptr_t slot)
{
    struct boundary_key key = key_of_gate(slot);
    struct boundary *found = last && mproof_boundary_is(last->successor, key)
                                 ? last->successor
                                 : find_or_add(thread, key, true);
    if (last)
        last->successor = found;
    return found;
}

static inline void note_start(struct bursts *bursts, int64_t now)
{
    bursts->began = now;
    bursts->spun_ticks = 0;
    bursts->mpi_ticks = mproof_thread_mpi_ticks(now);
}

/* Less the time in polls, which do not end an interval. */
static inline int64_t outside_mpi(const struct bursts *bursts, int64_t ticks, int64_t now)
{
    return MPROOF_MAX(ticks - (mproof_thread_mpi_ticks(now) - bursts->mpi_ticks), 0);
}

static inline int64_t ticks_so_far(const struct bursts *bursts, int64_t now)
{
    return outside_mpi(bursts, now - bursts->began, now);
}

/* Waiting, for a core or for other threads, says nothing about the work. */
static int64_t ran_so_far(struct thread *thread, int64_t now)
{
    return outside_mpi(&thread->bursts,
                       mproof_time_samples_ran(&thread->samples, thread->bursts.began) -
                           thread->bursts.spun_ticks,
                       now);
}

static void pay(struct thread *thread)
{
    struct extrapolation *estimates = &thread->bursts.estimates;
    mproof_extrapolation_pay(estimates);
    if (estimates->native_ticks) {
        thread->counters.estimated[MPROOF_EXTRAPOLATED_NS] +=
            mproof_ticks_to_ns(estimates->native_ticks);
        mproof_traffic_skip(&thread->counters.traffic, estimates->native_ticks,
                            MPROOF_MAX(estimates->native_dram_bytes, 0));
        thread->bursts.unsampled_ticks += estimates->native_ticks;
        estimates->native_ticks = estimates->native_dram_bytes = 0;
    }
    mproof_thread_counters_save(&thread->counters);
}

static void end_counted(struct thread *thread, struct kind *kind, int64_t now)
{
    struct bursts *bursts = &thread->bursts;
    struct thread_counters *counters = &thread->counters;
    mproof_thread_flush(thread);
    if (++bursts->counted_at_level == BURST_INTERVALS && !bursts->level)
        bursts->level = 1;
    bursts->warm_up_instructions +=
        counters->interval_work[MPROOF_INSTRUCTIONS] + INSTRUCTIONS_A_BOUNDARY;
    int64_t ticks = bursts->is_taken_back ? ran_so_far(thread, now) : ticks_so_far(bursts, now);
    /* Delays are themselves estimates, and a rate must not rest on what little they may leave. */
    ticks = MPROOF_MAX(ticks - (counters->delay_ticks - bursts->delay_ticks_before), ticks / 2);

    struct block_counts *sample = NULL;
    if (kind && bursts->is_taken_back) {
        mproof_extrapolate_partly_counted(&bursts->estimates, kind,
                                          &(struct partly_counted){bursts->native_ticks, ticks,
                                                                   counters->interval_work,
                                                                   &bursts->store.running});
    } else if (kind) {
        kind = mproof_kind_of_counted(&bursts->estimates, kind, counters->interval_work);
        int64_t delay =
            mproof_extrapolate_counted(&bursts->estimates, kind, counters->interval_work, ticks);
        mproof_time_add_delay(counters, delay);
        mproof_window_add_delay(&counters->traffic.window, ticks, delay);
        sample = &kind->blocks;
    } else if (bursts->start && !bursts->start->site.intervals) {
        mproof_extrapolate_first(&bursts->estimates, &bursts->start->site, counters->interval_work,
                                 ticks);
    }
    mproof_block_store_end_interval(&bursts->store, sample);
    mproof_thread_note_delay(thread, now);
    mproof_thread_count_delay(thread);
}

/* The caller holds the lock. `end` is NULL where there was no room for it. */
static void end_interval(struct thread *thread, struct boundary *end, int64_t now)
{
    struct bursts *bursts = &thread->bursts;
    struct extrapolation *estimates = &bursts->estimates;
    struct boundary *start = bursts->start;
    struct kind *kind =
        start && start->site.intervals && end
            ? mproof_kind_find(estimates, &start->site, &end->site, mproof_thread_message_bytes)
            : NULL;
    bool was_native = thread->native_call.is_native;
    if (estimates->advanced)
        mproof_extrapolation_advance(estimates, NULL, 0);
    if (start && bursts->phase_changes != mproof_engine.phase_changes)
        start->site.spans_phases = true;
    if (!kind && start && (was_native || bursts->is_taken_back)) {
        mproof_thread_save_vectors(thread);
        mproof_engine_missed("an interval for which there was no room");
        start->site.native_left = 0;
    }
    if (!was_native) {
        end_counted(thread, kind, now);
    } else if (kind) {
        int64_t ticks = ticks_so_far(bursts, now);
        bool is_usual = kind->samples && mproof_kind_is_on_time(estimates, kind, ticks);
        int64_t ran_ticks = is_usual ? ticks : ran_so_far(thread, now);
        kind = mproof_kind_of_native(estimates, kind, ran_ticks);
        mproof_time_add_delay(&thread->counters,
                              mproof_extrapolate_native(estimates, kind, ticks, ran_ticks));
    }
    bursts->start = NULL;
    /* The first thread pays as it reads its counts, unless others read them. */
    if (!was_native || thread->index || mproof_engine.is_read_by_others)
        pay(thread);
    if (!was_native && start) {
        int64_t upkeep_ticks = mproof_ticks() - now;
        mproof_extrapolation_add_upkeep(estimates, &start->site, upkeep_ticks);
        mproof_window_add_delay(&thread->counters.traffic.window, 0, upkeep_ticks);
    }
}

static inline void note_gate(struct bursts *bursts, int64_t now)
{
    note_start(bursts, now);
    /* Threads share a clock of their time in MPI, for which a reading must be fresh. */
    mproof_thread_gate_ticks = mproof_recording.concurrent ? 0 : now;
}

__attribute__((noinline)) static void end_at_gate(struct thread *thread, uintptr_t slot,
                                                  int64_t now)
{
    struct bursts *bursts = &thread->bursts;
    mproof_thread_lock_in_gate(thread);
    if (thread->native_call.is_native)
        mproof_stack_doubt(&thread->stack);
    bursts->end = find_gate(thread, bursts->start, slot);
    end_interval(thread, bursts->end, now);
    mproof_thread_unlock_in_gate(thread);
    note_gate(bursts, mproof_ticks());
}

/* This and mproof_interval_begin are part of every MPI call, so their usual case calls little. */
void mproof_interval_end(uintptr_t slot)
{
    struct thread *thread = mproof_this_thread();
    struct bursts *bursts = &thread->bursts;
    int64_t now = mproof_ticks();
    struct boundary *start = bursts->start, *end = start ? start->successor : NULL;
    if (thread->native_call.is_native && mproof_boundary_is(end, key_of_gate(slot)) &&
        !bursts->estimates.advanced &&
        mproof_extrapolate_quickly(&bursts->estimates, &start->site, &end->site,
                                   mproof_thread_message_bytes, ticks_so_far(bursts, now))) {
        bursts->end = end;
        note_gate(bursts, now);
    } else {
        end_at_gate(thread, slot, now);
    }
}

static void follow_schedule(struct bursts *bursts, int64_t now)
{
    int64_t unix_ns = mproof_engine_read_wall_clock();
    struct schedule schedule =
        mproof_schedule_at(unix_ns, mproof_ticks_to_ns(now - mproof_engine.started_ticks));
    mproof_log(ENGINE, TRACE, "level %d until %ld", schedule.level, schedule.until_ns);
    bursts->level = schedule.level;
    bursts->counted_at_level = 0;
    bursts->level_until = now + mproof_us_to_ticks((schedule.until_ns - unix_ns) / 1000 + 1);
}

/* Workers follow the first thread, or work that is shared out on demand would avoid the counted. */
static bool first_thread_is_counted(const struct thread *thread)
{
    const struct thread *first = mproof_thread_at(0);
    return thread != first && !first->native_call.is_native && !first->in_syscall;
}

static inline bool needs_counting(struct thread *thread, const struct boundary *start, int64_t now)
{
    struct bursts *bursts = &thread->bursts;
    /* A brief interval would cost a window much and show it next to nothing. */
    return !start || mproof_site_needs_counting(&start->site, bursts->level) ||
           (!start->site.is_brief && mproof_engine.model != MODEL_OFF &&
            mproof_traffic_wants_engine(&thread->counters.traffic, now));
}

static bool is_warm(struct thread *thread)
{
    struct bursts *bursts = &thread->bursts;
    if (!bursts->is_warm && !bursts->stays_in_engine &&
        (bursts->warm_up_instructions >= WARM_UP_INSTRUCTIONS ||
         bursts->estimates.cost_ticks > WARM_UP_UPKEEP_US * bursts->estimates.ticks_per_us)) {
        mproof_thread_save_vectors(thread);
        bursts->is_warm =
            mproof_time_samples_start(thread) && !pthread_setspecific(thread_key, thread);
        mproof_log(ENGINE, INFO, "thread %d %s", thread->tid,
                   bursts->is_warm ? "begins to run in bursts"
                                   : "has no CPU timer, and is counted in full");
        bursts->stays_in_engine = !bursts->is_warm;
    }
    return bursts->is_warm;
}

static void start_counting(struct thread *thread, int64_t now)
{
    struct bursts *bursts = &thread->bursts;
    struct thread_counters *counters = &thread->counters;
    if (thread->native_call.is_native) {
        thread->native_call.is_native = false;
        mproof_time_lap(counters);
        mproof_stack_doubt(&thread->stack);
        /* MPI, or code that does without the C library, may have installed handlers unseen. */
        if (now - bursts->last_signal_look > mproof_us_to_ticks(SIGNAL_LOOK_US)) {
            mproof_signals_look_again();
            bursts->last_signal_look = now;
        }
    }
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        counters->interval_work[metric] = 0;
    if (bursts->start && bursts->start->site.kinds && !bursts->store.code_is_gone)
        mproof_exits_wake(counters, &bursts->start->site.kinds->blocks);
    bursts->store.running.count = 0;
    bursts->store.is_recording = bursts->start && bursts->start->site.intervals;
    bursts->delay_ticks_before = counters->delay_ticks;
}

/* The caller holds the lock. Returns whether the interval runs natively. */
static bool begin_interval(struct thread *thread, struct boundary *start, bool must_count)
{
    struct bursts *bursts = &thread->bursts;
    struct thread_counters *counters = &thread->counters;
    if (bursts->store.is_full) {
        mproof_log(ENGINE, DEBUG, "thread %d has no room for more kinds, and starts afresh",
                   thread->tid);
        pay(thread);
        forget_sites(thread);
        start = NULL;
    }
    if (mproof_ticks() >= bursts->level_until)
        follow_schedule(bursts, mproof_ticks());
    bool is_paused = has_paused(thread);
    bool is_native = is_warm(thread) &&
                     (is_paused || !(must_count || needs_counting(thread, start, mproof_ticks())));
    /* What ran since the last interval, such as a pool's waiting, belongs to no kind. */
    if (!thread->native_call.is_native && !bursts->end)
        mproof_thread_flush(thread);
    bursts->start = is_paused ? NULL : start;
    bursts->end = NULL;
    bursts->is_taken_back = false;
    if (!is_native)
        start_counting(thread, mproof_ticks());
    else if (!thread->native_call.is_native)
        counters->unsampled_ticks += mproof_time_lap(counters);
    note_start(bursts, mproof_ticks());
    return thread->native_call.is_native = is_native;
}

__attribute__((noinline)) static bool begin_at_gate(struct thread *thread, uintptr_t slot)
{
    struct boundary *start = thread->bursts.end;
    if (thread->native_call.is_native)
        thread->native_call.resume = thread->stubs.gate_return;
    if (!mproof_engine.running) {
        mproof_native_call = NULL;
        return true;
    }
    mproof_thread_lock_in_gate(thread);
    if (!start || start->key.phase != current_phase())
        start = find_gate(thread, start, slot);
    bool is_native = begin_interval(thread, start, false);
    mproof_thread_unlock_in_gate(thread);
    return is_native;
}

bool mproof_interval_begin(uintptr_t slot)
{
    struct thread *thread = mproof_this_thread();
    struct bursts *bursts = &thread->bursts;
    struct boundary *start = bursts->end;
    mproof_thread_gate_ticks = 0;
    bursts->phase_changes = mproof_engine.phase_changes;
    if (start && start->key.phase != current_phase())
        start = mproof_boundary_is(start->successor, key_of_gate(slot)) ? start->successor : NULL;
    /* Reading the clock again would be much of what a short call costs. */
    int64_t now = bursts->began + mproof_thread_mpi_ticks(bursts->began) - bursts->mpi_ticks;
    if (!thread->native_call.is_native || !bursts->is_warm || bursts->store.is_full ||
        now >= bursts->level_until || needs_counting(thread, start, now) ||
        mproof_engine_is_paused())
        return begin_at_gate(thread, slot);
    bursts->start = start;
    note_start(bursts, now);
    return true;
}

bool mproof_bursts_begin_task(struct thread *thread)
{
    struct bursts *bursts = &thread->bursts;
    struct boundary_key key = {thread->pc, (uintptr_t)mproof_thread_at(0)->bursts.start,
                               current_phase()};
    struct boundary *start = find_or_add(thread, key, false);
    bursts->end = NULL;
    bursts->phase_changes = mproof_engine.phase_changes;
    return begin_interval(thread, start, first_thread_is_counted(thread));
}

void mproof_bursts_end_task(struct thread *thread)
{
    int64_t now = mproof_ticks();
    end_interval(thread, find_or_add(thread, (struct boundary_key){0}, false), now);
    start_counting(thread, now);
}

static void take_back(struct thread *thread, int64_t ran_ticks, const char *why)
{
    struct bursts *bursts = &thread->bursts;
    mproof_log(ENGINE, DEBUG, "thread %d is taken back at %p after %ld ns: %s", thread->tid,
               (void *)thread->pc, mproof_ticks_to_ns(ran_ticks), why);
    start_counting(thread, mproof_ticks());
    bursts->native_ticks = ran_ticks;
    bursts->is_taken_back = true;
    note_start(bursts, mproof_ticks());
}

bool mproof_bursts_interrupt(struct thread *thread)
{
    struct bursts *bursts = &thread->bursts;
    int64_t sampled_ticks = mproof_time_samples_take_native(&thread->samples);
    if (!sampled_ticks && !bursts->is_called_back)
        return true; /* on its way to a signal handler */

    mproof_stack_doubt(&thread->stack);
    const struct block *block = mproof_cache_block_holding(thread, thread->pc);
    /* Code that was never copied has no row, but its callers still get the time. */
    const struct block unknown = {.spins = !block && !mproof_cache_would_count(thread, thread->pc)};
    block = block ? block : &unknown;
    bursts->spun_ticks += block->spins ? sampled_ticks : 0;
    int64_t ran_ticks = ran_so_far(thread, mproof_ticks());
    /* By chance, samples could add up to more time than the thread has had outside MPI. */
    pay(thread);
    sampled_ticks =
        MPROOF_MIN(sampled_ticks, bursts->unsampled_ticks + ticks_so_far(bursts, mproof_ticks()));
    sampled_ticks = MPROOF_MAX(sampled_ticks, 0);
    bursts->unsampled_ticks -= bursts->start ? sampled_ticks : 0;
    bool works = bursts->start && !block->spins;
    if (bursts->is_called_back)
        take_back(thread, ran_ticks, "it calls a function that the engine has to see");
    else if (works && block == &unknown)
        take_back(thread, ran_ticks, "it runs code that was never counted");
    else if (works && mproof_site_is_outlasted(&bursts->estimates, &bursts->start->site, ran_ticks))
        take_back(thread, ran_ticks, "the interval is longer than any known there");
    else if (works)
        mproof_extrapolation_advance(&bursts->estimates, &bursts->start->site, ran_ticks);
    bursts->is_called_back = false;
    mproof_periodic_run_natively(thread, block, sampled_ticks);
    if (!thread->native_call.is_native && bursts->estimates.advanced)
        mproof_extrapolation_advance(&bursts->estimates, NULL, 0);
    pay(thread);
    return thread->native_call.is_native;
}

void mproof_bursts_update(struct thread *thread)
{
    if (thread != mproof_thread_at(0) && !mproof_engine.is_read_by_others)
        mproof_engine.is_read_by_others = true;
    if (!thread || !thread->bursts.estimates.unpaid)
        return;
    mproof_lock_take(&thread->lock);
    pay(thread);
    mproof_lock_release(&thread->lock);
}
