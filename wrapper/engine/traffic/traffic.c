/* Charges traces for their traffic, and for what probes cost them. */
#include "wrapper/engine/traffic/traffic.h"

#include "wrapper/engine/engine.h"

enum {
    /* What a probe and a report to the model take, where a trace has not been timed without them.
     */
    PROBE_PS = 200,
    REPORT_PS = 25000,
    TRUSTED_TIMINGS = 2,
    NOTABLE_RATIO = (1 << RATIO_SHIFT) / 50,
};

static const uint8_t metric_of[PRICED_KINDS] = {
    [TRAFFIC_L2] = MPROOF_L2_BYTES,
    [TRAFFIC_L3] = MPROOF_L3_BYTES,
    [TRAFFIC_DRAM_READ] = MPROOF_DRAM_READ_BYTES,
    [TRAFFIC_DRAM_WRITE] = MPROOF_DRAM_WRITE_BYTES,
    [UNCERTAINTY] = MPROOF_DRAM_ERROR_BYTES,
};

static void charge(struct traffic *traffic, struct trace_traffic *trace, int kind, int64_t bytes)
{
    traffic->counts[metric_of[kind]] += bytes;
    trace->unpublished[kind] += bytes;
}

static void revise(struct traffic *traffic, struct trace_traffic *trace, int kind, int64_t bytes)
{
    traffic->revisions[metric_of[kind]] += bytes;
    trace->revised[kind] += bytes;
}

/* Earlier guesses are made anew, since a better stand-in may have been found. */
static void guess(struct traffic *traffic, struct price *price, int64_t bytes)
{
    const struct price *like = mproof_price_nearest_settled(price);
    int64_t all_bytes = price->guessed_bytes += bytes, guessed[PRICED_KINDS];
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        guessed[kind] = mproof_at_ratio(all_bytes, (like ? like : &traffic->typical)->ratio[kind]);
    /* Code that was never seen may stream, however little the rest of the program does. */
    int64_t dram_bytes = guessed[TRAFFIC_DRAM_READ] + guessed[TRAFFIC_DRAM_WRITE];
    guessed[UNCERTAINTY] = like ? dram_bytes / 3 : MPROOF_MAX(dram_bytes, all_bytes / 4);
    for (int kind = 0; kind < PRICED_KINDS; kind++) {
        int64_t present = (int64_t)((__int128)guessed[kind] * bytes / all_bytes);
        charge(traffic, price->trace, kind, present);
        revise(traffic, price->trace, kind, guessed[kind] - price->guessed[kind] - present);
        price->guessed[kind] = guessed[kind];
    }
    traffic->counts[MPROOF_UNSEEN_BYTES] += (like ? 0 : all_bytes) - price->unseen_bytes;
    price->unseen_bytes = like ? 0 : all_bytes;

    if (price->wanted_since != traffic->window.number || !price->wanted_bytes) {
        price->wanted_bytes = 0;
        /* Light roaming alone seldom changes a price. */
        price->is_awaited = price->roaming == ROAMS_MOSTLY || mproof_price_is_novel(price);
    }
    price->wanted_since = traffic->window.number;
    price->wanted_bytes += bytes;
    traffic->window.wanted_bytes += price->is_awaited ? bytes : 0;
    bool is_unlike = !like || (price->roaming == ROAMS_MOSTLY && like->roaming != ROAMS_MOSTLY);
    if (is_unlike || !traffic->window.dear_windows[price->roaming])
        traffic->window.largest_wanted =
            MPROOF_MAX(traffic->window.largest_wanted, price->wanted_bytes);
}

static void replace_guesses(struct traffic *traffic, struct price *price)
{
    for (int kind = 0; kind < PRICED_KINDS; kind++) {
        revise(traffic, price->trace, kind,
               mproof_at_ratio(price->guessed_bytes, price->ratio[kind]) - price->guessed[kind]);
        price->guessed[kind] = 0;
    }
    traffic->revisions[MPROOF_UNSEEN_BYTES] -= price->unseen_bytes;
    price->guessed_bytes = price->unseen_bytes = 0;
}

/* Only a use can replace guesses: the counts go to the context that the thread is in. */
static void charge_at_price(struct traffic *traffic, struct price *price, int64_t bytes)
{
    if (price->guessed_bytes)
        replace_guesses(traffic, price);
    for (int kind = 0; kind < PRICED_KINDS; kind++)
        charge(traffic, price->trace, kind, mproof_at_ratio(bytes, price->ratio[kind]));
    price->charged_bytes += bytes;
    price->used_bytes += bytes;
    if (traffic->window.stage != STAGE_CLOSED)
        return;
    /* A single sight of no misses, in data larger than the cache, may have been a lull. */
    if (!price->is_proven && traffic->has_just_turned_over)
        traffic->unmodelled_bytes += bytes;
    else if (price->sight == SAW_TURNOVER)
        traffic->unmodelled_bytes += mproof_at_ratio(bytes, price->ratio[TRAFFIC_DRAM_READ]);
}

static void count_probing_time(struct traffic *traffic, struct trace_traffic *trace,
                               const struct price *price)
{
    const struct use *use = &trace->instrumented;
    int64_t probes = use->instructions * trace->probes_per_1024 / 1024;
    int64_t ticks =
        mproof_us_to_ticks((probes * PROBE_PS + (int64_t)trace->reports * REPORT_PS) / 1000) / 1000;
    /* The clock knows better, within reason: the thread may have been preempted meanwhile. */
    if (price->timings >= TRUSTED_TIMINGS && use->ticks) {
        int64_t measured = use->ticks - use->instructions * price->speed / 1024;
        ticks = MPROOF_MAX(MPROOF_MIN(measured, 3 * ticks), 0);
    }
    if (use->ticks)
        ticks = MPROOF_MIN(ticks, use->ticks);
    traffic->window.cost_ticks += ticks;
    traffic->probing_ticks += ticks;
    trace->reports = 0;
}

static void charge_as_observed(struct traffic *traffic, struct trace_traffic *trace)
{
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        charge(traffic, trace, kind, (int64_t)trace->moved[kind] * SAMPLE_BYTES);
    /* Until the model has filled, a line that it lacks may have come in while nobody instrumented.
     */
    if (!mproof_cache_model_is_full(&traffic->model) && mproof_engine.model != MODEL_ALWAYS)
        charge(traffic, trace, UNCERTAINTY,
               (int64_t)trace->moved[TRAFFIC_DRAM_READ] * SAMPLE_BYTES / 2);
}

static void price_watched(struct traffic *traffic, struct trace_traffic *trace, struct price *price)
{
    struct window *window = &traffic->window;
    struct trial seen = {.bytes = trace->instrumented.bytes};
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        seen.moved[kind] = trace->moved[kind];
    if (!price->is_tried) {
        window->novel_bytes += mproof_price_is_novel(price) ? seen.bytes : 0;
        price->is_tried = true;
        price->next_tried = traffic->tried;
        traffic->tried = price;
        if (price->is_awaited && price->wanted_since == window->number)
            window->wanted_bytes -= price->wanted_bytes;
        price->wanted_bytes = 0;
    }
    mproof_trial_add(&price->trials[window->stage != STAGE_WARMING], &seen);
    traffic->counts[MPROOF_WATCHED_BYTES] += seen.bytes;
    window->foreseen_bytes += mproof_at_ratio(seen.bytes, price->ratio[TRAFFIC_DRAM_READ]);

    /* While the model warms up its misses are too many, so a price is better where there is one. */
    if (window->stage == STAGE_WARMING && price->is_settled)
        charge_at_price(traffic, price, seen.bytes);
    else
        charge_as_observed(traffic, trace);
    count_probing_time(traffic, trace, price);
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        trace->moved[kind] = 0;
}

/* A proven price of next to nothing stays right for as long as the thread does not roam. */
static bool can_go_stale(const struct price *price)
{
    return price->roaming != ROAMS_NEVER || !price->is_proven ||
           price->ratio[TRAFFIC_DRAM_READ] > NOTABLE_RATIO;
}

static void price_trace(struct traffic *traffic, struct trace_traffic *trace)
{
    int64_t bytes = trace->plain.bytes + trace->instrumented.bytes;
    struct price *price = mproof_price_choose(&traffic->prices, trace, traffic->window.roaming);
    if (!price) {
        traffic->counts[MPROOF_UNSEEN_BYTES] += bytes;
        return;
    }
    if (trace->plain.bytes && price->is_settled) {
        charge_at_price(traffic, price, trace->plain.bytes);
        /* A window may well miss the trace that it was opened for, so asking is what counts. */
        if (can_go_stale(price) &&
            mproof_window_note_charge(&traffic->window, price->used_bytes - price->asked_bytes,
                                      price->asked_bytes))
            price->asked_bytes = price->used_bytes;
    } else if (trace->plain.bytes) {
        guess(traffic, price, trace->plain.bytes);
    }
    if (trace->instrumented.instructions)
        price_watched(traffic, trace, price);
    traffic->window.bytes += bytes;
    traffic->window.tick_bytes += bytes;
}

void mproof_traffic_price(struct traffic *traffic)
{
    for (struct trace_traffic *trace = traffic->used; trace; trace = trace->next_used) {
        price_trace(traffic, trace);
        trace->plain = trace->instrumented = (struct use){0};
        trace->departures = 0;
        trace->is_used = false;
    }
    traffic->used = NULL;
}

void mproof_traffic_observe(struct traffic *traffic, struct trace_traffic *trace, uint64_t line,
                            enum touch touch)
{
    bool missed = mproof_cache_model_touch(&traffic->model, line, touch, trace->moved);
    traffic->window.misses += missed;
    traffic->window_misses += missed;
    trace->reports++;
}

/*
 * Starts afresh if what the model holds has surely been pushed out since, or its size is wrong.
 * Misses of a window without a turnover do not count: a cold model would breed more of them.
 */
static void age_model(struct traffic *traffic)
{
    const struct mproof_node_facts *node = &mproof_engine.node;
    uint32_t threads = MPROOF_MAX(mproof_engine.busy_threads, 1);
    int64_t capacity_bytes = (int64_t)mproof_cache_model_bytes(&traffic->model);
    if (threads == traffic->sized_for_threads && traffic->unmodelled_bytes < capacity_bytes / 2)
        return;

    uint64_t bytes[CACHE_LEVELS];
    for (int level = 0; level < CACHE_LEVELS; level++) {
        uint64_t users = (uint64_t)MPROOF_MAX(node->cache_ranks[level], 1) * threads;
        uint64_t size = node->cache_bytes[level];
        bytes[level] = MPROOF_MIN(size, size * MPROOF_MAX(node->cache_instances[level], 1) / users);
    }
    traffic->has_filled |=
        traffic->sized_for_threads && mproof_cache_model_is_full(&traffic->model);
    mproof_cache_model_reset(&traffic->model, bytes);
    traffic->sized_for_threads = threads;
    traffic->unmodelled_bytes = 0;
}

void mproof_traffic_observe_range(struct traffic *traffic, struct trace_traffic *trace,
                                  uintptr_t start, size_t bytes, enum touch touch,
                                  int64_t moved_bytes[TRAFFIC_KINDS])
{
    uint64_t end = (start + bytes + LINE_BYTES - 1) / LINE_BYTES;
    uint32_t moved[TRAFFIC_KINDS] = {0};
    if (!trace && traffic->window.stage == STAGE_CLOSED)
        age_model(traffic);
    for (uint64_t line = start / LINE_BYTES; (line = mproof_next_sampled_line(line, end)) < end;
         line++) {
        if (trace)
            mproof_traffic_observe(traffic, trace, line, touch);
        else
            mproof_cache_model_touch(&traffic->model, line, touch, moved);
    }
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        moved_bytes[kind] += (int64_t)moved[kind] * SAMPLE_BYTES;
        traffic->counts[metric_of[kind]] += (int64_t)moved[kind] * SAMPLE_BYTES;
    }
}

static void settle(struct traffic *traffic)
{
    traffic->has_filled |= mproof_cache_model_is_full(&traffic->model);
    enum sight sight = traffic->window_misses >= traffic->model.capacity[CACHE_LEVELS - 1]
                           ? SAW_TURNOVER
                       : traffic->has_filled ? SAW_PART
                                             : SAW_FIRST_TOUCHES;
    traffic->window_misses = 0;
    traffic->has_just_turned_over = sight == SAW_TURNOVER;
    for (struct price *price = traffic->tried; price; price = price->next_tried) {
        mproof_trial_add(&traffic->typical.trials[STAGE_MEASURING],
                         &price->trials[STAGE_MEASURING]);
        mproof_price_settle(price, &traffic->window, sight);
        price->is_tried = false;
        if (price->is_settled)
            price->trace->last_settled = price;
    }
    traffic->tried = NULL;
    mproof_price_settle(&traffic->typical, &traffic->window, sight);
}

bool mproof_traffic_tick(struct traffic *traffic, int64_t now, int64_t active_ticks)
{
    struct window *window = &traffic->window;
    window->roaming = traffic->roaming.class;
    bool was_open = window->stage != STAGE_CLOSED;
    mproof_window_tick(window, now, active_ticks, traffic->model.capacity[CACHE_LEVELS - 1]);
    bool is_open = window->stage != STAGE_CLOSED;
    if (is_open && (!was_open || mproof_engine.model == MODEL_ALWAYS))
        age_model(traffic);
    if (was_open && !is_open)
        settle(traffic);
    for (struct price *price = traffic->tried; window->began_too_soon && price;
         price = price->next_tried) {
        mproof_trial_add(&price->trials[STAGE_WARMING], &price->trials[STAGE_MEASURING]);
        price->trials[STAGE_MEASURING] = (struct trial){0};
    }
    window->began_too_soon = false;
    return is_open;
}

bool mproof_traffic_wants_engine(const struct traffic *traffic, int64_t now)
{
    const struct window *window = &traffic->window;
    return window->stage != STAGE_CLOSED || now >= window->opens_at;
}

void mproof_traffic_skip(struct traffic *traffic, int64_t ticks, int64_t dram_read_bytes)
{
    (void)ticks;
    traffic->unmodelled_bytes += dram_read_bytes;
}

void mproof_traffic_forget(struct traffic *traffic)
{
    traffic->tried = NULL;
    mproof_price_forget_all(&traffic->prices);
}
