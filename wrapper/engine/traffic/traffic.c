/* Takes flushes, samples and periodic calls to the strata, the model and the window. */
#include "wrapper/engine/traffic/traffic.h"

#include "wrapper/engine/engine.h"
#include "wrapper/engine/traffic/strata.h"

enum {
    /* What a probe, a report to the model and translating an instruction take on Zen 5. */
    PROBE_PS = 200,
    REPORT_PS = 45000,
    TRANSLATION_NS = 500,

    BRIEF_STAY = 4, /* samples in a row that a fast stream may by chance have in known regions */
    LONGEST_LANDING = 8,    /* samples after a stream's end that are no evidence of its ratio */
    STREAM_PER_LANDING = 4, /* so that a stream that starts over keeps most of its evidence */
};

static void count_probing_time(struct traffic *traffic, struct trace_traffic *trace)
{
    const struct use *use = &trace->instrumented;
    int64_t probes = use->instructions * trace->probes_per_1024 / 1024;
    int64_t ticks =
        mproof_us_to_ticks((probes * PROBE_PS + (int64_t)trace->reports * REPORT_PS) / 1000) / 1000;
    traffic->window.probing_ticks += traffic->window.is_open ? ticks : 0;
    /* Probes hide behind a loop's waits, and the time that is left must not be too short. */
    traffic->probing_ticks += use->ticks ? MPROOF_MIN(ticks, use->ticks / 2) : ticks;
    traffic->window.spent_ticks +=
        mproof_us_to_ticks(trace->new_instructions * TRANSLATION_NS) / 1000;
    trace->reports = trace->new_instructions = 0;
}

void mproof_traffic_charge(struct traffic *traffic)
{
    for (struct trace_traffic *trace; (trace = traffic->used); traffic->used = trace->next_used) {
        mproof_strata_charge(traffic, trace, trace->plain.bytes, UNWATCHED);
        if (trace->instrumented.instructions) {
            /* Where samples close the earlier stretches, the open one may yet prove a change. */
            mproof_strata_charge(traffic, trace, trace->instrumented.bytes,
                                 trace->was_sampled ? WATCHED_UNSURE : WATCHED);
            count_probing_time(traffic, trace);
        }
        trace->open_stretch += trace->plain.bytes + trace->instrumented.bytes;
        trace->plain = trace->instrumented = (struct use){0};
        trace->is_used = trace->was_sampled = false;
    }
}

/*
 * Where a stream ends, data that fits looks new until samples have met each of its regions. A
 * window that saw little else of the stream would take those hits for the stream's ratio.
 */
static bool follows_stream(struct trace_traffic *trace, bool streams)
{
    trace->landing =
        MPROOF_MAX(trace->landing - 1, streams ? 0 : trace->stream / STREAM_PER_LANDING);
    trace->stream =
        streams ? MPROOF_MIN(trace->stream + 1, LONGEST_LANDING * STREAM_PER_LANDING) : 0;
    return trace->landing;
}

void mproof_traffic_sample(struct traffic *traffic, struct trace_traffic *trace,
                           const uintptr_t *addresses, int count, bool is_instrumented,
                           int64_t unflushed_bytes)
{
    /* The bytes up to here are charged for at once. The next flush adds what is taken off for that.
     */
    struct use *use = is_instrumented ? &trace->instrumented : &trace->plain;
    int64_t bytes = use->bytes + unflushed_bytes;
    use->bytes = -unflushed_bytes;
    trace->was_sampled = true;

    uint64_t cache_bytes = mproof_cache_model_bytes(&traffic->model);
    bool leaves_cache = false, sweeps = false;
    for (int i = 0; i < count; i++) {
        leaves_cache |=
            mproof_regions_visit(&traffic->regions, trace->addresses[i], addresses[i], cache_bytes);
        sweeps |= mproof_is_sweep(trace->addresses[i], addresses[i], cache_bytes);
        trace->addresses[i] = addresses[i];
    }
    /*
     * A single change is evidence for neither stratum, though flickering is part of the ratio. Nor
     * is a stream's jump, which may be to data that fits and is new only this once.
     */
    bool changes = leaves_cache != trace->leaves_cache;
    bool is_unsure = changes ? !trace->has_changed : leaves_cache && trace->sweeps && !sweeps;
    is_unsure |= follows_stream(trace, leaves_cache && sweeps) && leaves_cache;
    enum sight sight = is_unsure ? WATCHED_UNSURE : WATCHED;
    trace->sweeps = sweeps;
    if (trace->stay > BRIEF_STAY || (leaves_cache && changes))
        trace->stays_long = trace->stay > BRIEF_STAY;
    trace->stay = leaves_cache ? 0 : MPROOF_MIN(trace->stay + 1, BRIEF_STAY + 1);
    bool is_ratiod = !is_instrumented && (leaves_cache ? changes : trace->stay <= BRIEF_STAY) &&
                     mproof_strata_charge_change(traffic, trace, bytes, leaves_cache);
    trace->leaves_cache = leaves_cache;
    trace->has_changed = changes;
    if (!is_ratiod)
        mproof_strata_charge(traffic, trace, bytes, is_instrumented ? sight : UNWATCHED);

    /* It left the cache within this stretch, or came back within the one before. */
    int64_t stretch = trace->open_stretch + bytes;
    if (changes)
        mproof_strata_doubt_change(traffic, trace,
                                   leaves_cache ? stretch / 2 : trace->last_stretch);
    trace->last_stretch = stretch;
    trace->open_stretch = 0;
}

static void fit_model(struct traffic *traffic)
{
    struct cache_model *model = &traffic->model;
    mproof_sharing_fit(&traffic->sharing, model);
    if (mproof_engine.model == MODEL_ALWAYS)
        model->fresh += mproof_cache_model_stale_lines(model);
}

void mproof_traffic_observe_range(struct traffic *traffic, struct trace_traffic *trace,
                                  uintptr_t start, size_t bytes, enum touch touch,
                                  int64_t moved_bytes[ESTIMATED_KINDS])
{
    struct cache_model *model = &traffic->model;
    if (!trace && !traffic->window.is_open &&
        traffic->unmodelled_bytes >= (int64_t)mproof_cache_model_bytes(model)) {
        fit_model(traffic);
        mproof_cache_model_empty(model);
        traffic->unmodelled_bytes = 0;
    }
    uint64_t end = (start + bytes + LINE_BYTES - 1) / LINE_BYTES;
    uint32_t lines[ESTIMATED_KINDS] = {0};
    for (uint64_t line = start / LINE_BYTES; (line = mproof_next_sampled_line(line, end)) < end;
         line++)
        mproof_cache_model_touch(model, line, touch, trace ? trace->moved : lines);
    if (!trace)
        mproof_strata_charge_lines(traffic, lines, moved_bytes);
}

static void open_window(struct traffic *traffic)
{
    mproof_ratios_learn(&traffic->tried, 0);
    mproof_cache_model_begin_epoch(&traffic->model);
    fit_model(traffic);
    mproof_window_open(&traffic->window, &traffic->model);
}

static void end_lap(struct traffic *traffic)
{
    struct window *window = &traffic->window;
    /* What a model has told before it first filled is to be forgotten once it has. */
    uint32_t cache_lines =
        mproof_cache_model_has_filled(&traffic->model) ? traffic->model.capacity[ZONE_L3] : 1;
    fit_model(traffic);
    mproof_window_end_lap(window, &traffic->model,
                          mproof_reuse_wants_another_lap(&traffic->reuse, &traffic->model));
    mproof_ratios_learn(&traffic->tried, window->is_open ? 0 : cache_lines);
    traffic->unmodelled_bytes = 0;
    if (!window->is_open && mproof_engine.model == MODEL_ALWAYS) {
        window->opens_at = 0;
        mproof_window_open(window, &traffic->model);
    }
}

static void plan_window(struct traffic *traffic, int64_t now)
{
    /* A borrowed ratio counts as wholly wrong: it may be so at the inner levels too. */
    const struct charges *lately = &traffic->lately;
    int64_t scale = lately->dram_bytes + mproof_at_ratio(lately->bytes, TRIFLE);
    mproof_window_plan(&traffic->window, now,
                       MPROOF_MAX(mproof_ratio_of(lately->error_bytes, scale),
                                  mproof_ratio_of(lately->borrowed_bytes, lately->bytes)),
                       mproof_ratio_of(lately->unmeasured_bytes, lately->bytes),
                       mproof_ratio_of(lately->overdue_bytes, lately->bytes));
}

bool mproof_traffic_tick(struct traffic *traffic, int64_t now, int64_t active_ticks)
{
    struct window *window = &traffic->window;
    mproof_window_pass(window, active_ticks - traffic->active_ticks);
    traffic->active_ticks = active_ticks;
    if (window->is_open) {
        if (mproof_window_lap_is_over(window, &traffic->model))
            end_lap(traffic);
    } else if (mproof_window_is_due(window, now)) {
        open_window(traffic);
    } else {
        plan_window(traffic, now);
    }
    traffic->lately = (struct charges){0};
    return window->is_open;
}

void mproof_traffic_skip(struct traffic *traffic, int64_t ticks, int64_t dram_read_bytes)
{
    traffic->unmodelled_bytes += dram_read_bytes;
    if (!traffic->window.is_open)
        mproof_window_pass(&traffic->window, ticks);
}

void mproof_traffic_forget(struct traffic *traffic)
{
    mproof_ratios_learn(&traffic->tried, 0);
    for (size_t i = 0; i < 1 << STRATUM_BITS; i++)
        if (traffic->ratios.buckets[i])
            traffic->ratios.buckets[i] = NULL;
    mproof_pool_empty(&traffic->ratios.pool, 0);
}
