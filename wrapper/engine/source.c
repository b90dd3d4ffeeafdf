/* The software engine as a source of counts. */
#include <dlfcn.h>
#include <stdio.h>

#include "common/log.h"
#include "common/settings.h"
#include "wrapper/counters.h"
#include "wrapper/engine/bursts/bursts.h"
#include "wrapper/engine/engine.h"
#include "wrapper/engine/signals.h"
#include "wrapper/engine/takeover.h"
#include "wrapper/engine/untracked.h"
#include "wrapper/process/threads.h"
#include "wrapper/sampler/cpu_timer.h"

#define BIT(metric) MPROOF_METRIC_BIT(MPROOF_##metric)

enum {
    BRIEF_FLUSH_EXITS = 64
};

static const mproof_metric_set counted_metrics = WORK_METRICS | BIT(FLOPS_MASKED) | BIT(TOOL_NS) |
                                                 BIT(THREAD_BUSY_NS) | BIT(THREAD_WAIT_NS) |
                                                 MPROOF_EXTRAPOLATION_METRICS;
static const mproof_metric_set modelled_metrics =
    BIT(L2_BYTES) | BIT(L3_BYTES) | BIT(DRAM_READ_BYTES) | BIT(DRAM_WRITE_BYTES) |
    BIT(DRAM_ERROR_BYTES) | BIT(WATCHED_BYTES) | BIT(UNSEEN_BYTES);

static const char escaped[] =
    "a thread that ran on natively after it jumped out of an MPI call or a handler";

struct engine mproof_engine;

void mproof_engine_missed(const char *why)
{
    bool gives_totals = mproof_engine.metrics & (BIT(FLOPS) | BIT(DRAM_READ_BYTES));
    char note[MPROOF_NOTE_BYTES];
    snprintf(note, sizeof(note), "%s are too low: the software engine did not count %s",
             gives_totals ? "FLOPs and bytes" : "functions and modelled bytes", why);
    mproof_record_note(mproof_engine.record, note);
    if (gives_totals)
        mproof_engine.record->counters.undercounted = true;
}

static void note_let_go(struct thread *thread)
{
    if (!thread->loss_is_noted)
        mproof_engine_missed(
            mproof_debugger_is_attached()
                ? "a thread that ran on natively under a debugger"
                : "a thread that ran on natively from code that the engine cannot copy");
    thread->loss_is_noted = true;
}

bool mproof_gate_reached_natively(uintptr_t slot)
{
    struct thread *thread = mproof_this_thread();
    struct mproof_native_call *native_call = &thread->native_call;
    if (!mproof_engine.running) {
        mproof_native_call = NULL;
        return false;
    }
    if (native_call->slot != MPROOF_NO_GATE && slot < native_call->slot) {
        native_call->has_nested = true;
        return false;
    }
    if (thread->lost_at)
        note_let_go(thread);
    else
        mproof_engine_missed(escaped);
    thread->lost_at = native_call->arriving = 0;
    native_call->slot = slot;
    native_call->resume = thread->stubs.gate_return;
    return true;
}

bool mproof_gate_leave_engine(void)
{
    struct thread *self = mproof_this_thread();
    if (!self)
        return false;
    mproof_thread_defer_signals(self);
    mproof_bursts_update(self);
    mproof_threads_save_all();
    mproof_thread_allow_signals(self);
    mproof_native_call = NULL;
    return true;
}

int64_t mproof_engine_read_wall_clock(void)
{
    struct timespec time;
    mproof_syscall(SYS_clock_gettime, CLOCK_REALTIME, &time);
    int64_t now = mproof_ticks();
    mproof_engine.epoch_ticks = now - time.tv_sec * 1000 * mproof_engine.ticks_per_ms -
                                mproof_us_to_ticks(time.tv_nsec / 1000);
    return mproof_timespec_ns(time);
}

static void calibrate(struct mproof_instant origin)
{
    const int64_t ns_per_ms = 1000000;
    struct mproof_instant now;
    do
        now = mproof_instant_now();
    while (now.ns - origin.ns < ns_per_ms);
    int64_t ticks = now.ticks - origin.ticks, ns = now.ns - origin.ns;
    mproof_engine.ticks_per_ms = (int64_t)((__int128)ticks * ns_per_ms / ns);
    mproof_engine.ns_per_tick = (int64_t)(((__int128)ns << 32) / ticks);
    mproof_engine_read_wall_clock();
}

static enum model_use choose_model(const struct mproof_node_facts *node, mproof_metric_set wanted)
{
    if (!(wanted & modelled_metrics) || mproof_setting_is(MPROOF_SETTING_MODEL, "none")) {
        if (wanted & modelled_metrics)
            mproof_record_note(mproof_engine.record,
                               "DRAM bytes are unknown: MPROOF_MODEL is none");
        return MODEL_OFF;
    }
    if (!node->cache_bytes[1] && !node->cache_bytes[2]) {
        mproof_record_note(mproof_engine.record,
                           "DRAM bytes are unknown: the sizes of the caches are not known");
        return MODEL_OFF;
    }
    return mproof_setting_is(MPROOF_SETTING_MODEL, "always") ? MODEL_ALWAYS : MODEL_SAMPLED;
}

/* They replace the C library's string functions, and would report the engine's calls of them. */
static bool has_watchful_sanitizer(void)
{
    bool found = dlsym(RTLD_DEFAULT, "__tsan_init") || dlsym(RTLD_DEFAULT, "__msan_init");
    dlerror();
    return found;
}

static const char *obstacle(void)
{
    if (mproof_debugger_is_attached())
        return "the software engine does not run under a debugger";
    if (has_watchful_sanitizer())
        return "the software engine does not run under ThreadSanitizer or MemorySanitizer";
    return mproof_machine_obstacle();
}

static const char *why_slow(void)
{
    if (mproof_setting_is(MPROOF_SETTING_COUNTERS, "software"))
        return "MPROOF_COUNTERS is software";
    if (mproof_setting_is(MPROOF_SETTING_MODEL, "always"))
        return "with MPROOF_MODEL=always it would slow the whole run";
    return mproof_cpu_timers_are_unobtrusive() ? NULL
                                               : "before Linux 5.10 it would slow the whole run";
}

static mproof_metric_set start(struct mproof_record *record, const struct mproof_node_facts *node,
                               mproof_metric_set wanted)
{
    mproof_engine.record = record;
    mproof_engine.node = *node;
    mproof_engine.context = mproof_engine.nest = MPROOF_NO_PHASE;
    calibrate(record->origin);
    const char *why_not = obstacle();
    struct thread *thread = why_not ? NULL : mproof_thread_claim();
    if (!thread) {
        mproof_record_note(record,
                           why_not ? why_not : "the software engine was refused executable memory");
        return 0;
    }
    mproof_engine.model = choose_model(node, wanted);
    mproof_engine.metrics = (counted_metrics & wanted) | MPROOF_METRIC_BIT(MPROOF_TOOL_NS) |
                            (mproof_engine.model == MODEL_OFF ? 0 : modelled_metrics & wanted);
    mproof_engine.has_time_samples = mproof_cpu_timers_are_unobtrusive();
    if (mproof_engine.has_time_samples)
        mproof_time_samples_prepare();
    mproof_engine.has_bursts = !why_slow() && mproof_bursts_prepare();
    mproof_engine.started_ticks = mproof_ticks();
    mproof_log(ENGINE, INFO, "the engine counts %s",
               mproof_engine.has_bursts ? "in bursts" : "in full");
    mproof_code_start();

    /* The gate that has called this, somewhere up the stack, is the first to return into the
     * engine. */
    mproof_thread_attach(thread);
    thread->native_call.slot = (uintptr_t)__builtin_frame_address(0);
    thread->native_call.resume = thread->stubs.gate_return;
    mproof_engine.running = true;
    mproof_signals_take_over();
    mproof_takeover_all();
    mproof_untracked_start();
    return mproof_engine.metrics;
}

static void flush_all(struct thread *self)
{
    /* Reading the clock would be much of the cost of a short flush. */
    int64_t began = self && self->counters.active_count > BRIEF_FLUSH_EXITS ? mproof_ticks() : 0;
    for (struct thread *thread = NULL; (thread = mproof_thread_next_unflushed(thread));) {
        mproof_lock_take(&thread->lock);
        mproof_thread_flush(thread);
        if (thread->lost_at && thread != self)
            note_let_go(thread);
        mproof_lock_release(&thread->lock);
    }
    if (!began)
        return;
    mproof_lock_take(&self->lock);
    mproof_thread_note_delay(self, began);
    mproof_thread_count_delay(self);
    mproof_lock_release(&self->lock);
}

static bool update(struct mproof_stretch next)
{
    if (!mproof_engine.running)
        return true;
    struct thread *self = mproof_this_thread();
    mproof_thread_defer_signals(self);
    mproof_bursts_update(self);
    flush_all(self);
    if (mproof_engine_is_paused() != (next.context == MPROOF_PAUSED_PHASE))
        mproof_threads_save_all();
    if (next.marked && next.context != mproof_engine.context) {
        atomic_store_explicit(&mproof_engine.marker, self, memory_order_relaxed);
        atomic_store_explicit(&mproof_engine.phase_changes, mproof_engine.phase_changes + 1,
                              memory_order_relaxed);
    }
    atomic_store_explicit(&mproof_engine.context, next.context, memory_order_relaxed);
    atomic_store_explicit(&mproof_engine.nest,
                          next.marked ? (uint32_t)next.outer << 16 | next.context : MPROOF_NO_PHASE,
                          memory_order_relaxed);
    atomic_store_explicit(&mproof_engine.context_is_marked, next.marked, memory_order_relaxed);
    mproof_thread_allow_signals(self);
    return true;
}

static void stop(bool finalizing)
{
    if (!mproof_engine.running)
        return;
    struct thread *self = mproof_this_thread();
    mproof_thread_defer_signals(self);
    mproof_bursts_update(self);
    mproof_threads_save_all();
    mproof_thread_allow_signals(self);
    if (self)
        mproof_boundaries_log(&self->bursts.boundaries, &self->bursts.estimates);
    /* MPI_Abort may well be called inside another gate, but MPI_Finalize only seems to be. */
    if (finalizing && self && self->native_call.has_nested)
        mproof_engine_missed(escaped);
    if (mproof_takeover_left_one_out())
        mproof_engine_missed(
            "a thread that is older than MPI_Init and could not be taken over in time");
    if (mproof_untracked_have_worked())
        mproof_record_note(
            mproof_engine.record,
            "a thread that was started inside an MPI call has used the processor, and is not "
            "counted: FLOPs and bytes are too low if a callback started it for the application");
    mproof_engine.running = false;
    mproof_native_call = NULL;
    mproof_signals_give_back();
}

static mproof_metric_set prepare(const struct mproof_node_facts *facts)
{
    (void)facts;
    return counted_metrics | modelled_metrics;
}

const struct mproof_counter_source mproof_engine_source = {
    .name = "software",
    .flops_source = MPROOF_SOURCE_SOFTWARE,
    .dram_source = MPROOF_SOURCE_MODEL,
    .disturbs = MPROOF_TIMING_METRICS | MPROOF_EXTRA_METRICS | MPROOF_METRIC_BIT(MPROOF_TOOL_NS),
    .why_slow = why_slow,
    .prepare = prepare,
    .start = start,
    .update = update,
    .stop = stop,
};
