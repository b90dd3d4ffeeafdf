/* Prices. All arithmetic is in integers: floating point would raise the application's flags. */
#include "wrapper/engine/traffic.h"

#include <stdlib.h>

#include "wrapper/engine/engine.h"

enum {
    RATIO_SHIFT = 20,
    SPEEDS = 3,
    SPEED_SAMPLE_US = 400,
    STRONG_EVIDENCE_BYTES = 8 << 20,
    /* What a probe and a report to the model take, where a trace has not been timed without them.
     */
    PROBE_PS = 200,
    REPORT_PS = 25000,
};

static const uint8_t metric_of[PRICED_KINDS] = {
    [TRAFFIC_L2] = MPROOF_L2_BYTES,
    [TRAFFIC_L3] = MPROOF_L3_BYTES,
    [TRAFFIC_DRAM_READ] = MPROOF_DRAM_READ_BYTES,
    [TRAFFIC_DRAM_WRITE] = MPROOF_DRAM_WRITE_BYTES,
    [UNCERTAINTY] = MPROOF_DRAM_ERROR_BYTES,
};

static int64_t at_ratio(int64_t bytes, int64_t ratio)
{
    return (int64_t)((__int128)bytes * ratio >> RATIO_SHIFT);
}

static int64_t ratio_of(int64_t part, int64_t whole)
{
    return part < INT64_C(1) << 42 ? (part << RATIO_SHIFT) / whole
                                   : part / MPROOF_MAX(whole >> RATIO_SHIFT, 1);
}

static void charge(struct traffic *traffic, struct trace_traffic *trace, int kind, int64_t bytes)
{
    traffic->counts[metric_of[kind]] += bytes;
    if (kind != UNCERTAINTY)
        trace->unpublished[kind] += bytes;
    if (kind == TRAFFIC_DRAM_READ && traffic->window.stage == STAGE_CLOSED)
        traffic->unmodelled_bytes += bytes;
}

static struct price *new_price(struct traffic *traffic, struct trace_traffic *trace,
                               uint32_t context)
{
    if (!mproof_pool_ensure(&traffic->prices, sizeof(struct price)))
        return NULL;
    struct price *price = mproof_pool_take(&traffic->prices, sizeof(*price));
    price->trace = trace;
    price->context = context;
    price->other_speed = price->current = price;
    return price;
}

/* Once the pool is full, a trace keeps the prices that it last had. */
static struct price *ring_of(struct traffic *traffic, struct trace_traffic *trace)
{
    uint32_t context = atomic_load_explicit(&mproof_engine.context, memory_order_relaxed);
    if (trace->ring && trace->ring->context == context)
        return trace->ring;
    struct price **bucket =
        &traffic->buckets[mproof_hash((uintptr_t)trace + context) % PRICE_BUCKETS];
    struct price *ring = *bucket;
    while (ring && (ring->trace != trace || ring->context != context))
        ring = ring->same_hash;
    if (!ring && (ring = new_price(traffic, trace, context))) {
        ring->same_hash = *bucket;
        *bucket = ring;
    }
    return trace->ring = ring ? ring : trace->ring;
}

static int64_t speed_distance(int64_t a, int64_t b)
{
    return !a || !b ? 0 : MPROOF_MAX(a, b) * 16 / MPROOF_MIN(a, b);
}

static void follow_speed(struct traffic *traffic, struct price *ring, int64_t speed)
{
    struct price *nearest = ring->current;
    int count = 0;
    for (struct price *price = ring; !count++ || price != ring; price = price->other_speed)
        if (speed_distance(price->speed, speed) < speed_distance(nearest->speed, speed))
            nearest = price;

    struct price *added;
    bool is_other = speed_distance(nearest->speed, speed) > 2 * 16;
    if (is_other && count <= SPEEDS && (added = new_price(traffic, ring->trace, ring->context))) {
        added->other_speed = ring->other_speed;
        nearest = ring->other_speed = added;
    }
    if (!nearest->speed)
        nearest->speed = speed;
    else if (!is_other)
        nearest->speed += (speed - nearest->speed) / 8;
    ring->current = nearest;
}

static void time_trace(struct traffic *traffic, struct trace_traffic *trace, struct price *ring)
{
    struct use *timed = &trace->timed;
    timed->ticks += trace->plain.ticks;
    timed->instructions += trace->plain.instructions;
    if (timed->ticks * 1000 < SPEED_SAMPLE_US * mproof_engine.ticks_per_ms || !timed->instructions)
        return;
    follow_speed(traffic, ring, timed->ticks * 1024 / timed->instructions + 1);
    *timed = (struct use){0};
}

static void guess(struct traffic *traffic, struct price *price, int64_t bytes)
{
    const struct price *like = price->trace->last_settled;
    int64_t guessed[PRICED_KINDS];
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        guessed[kind] = at_ratio(bytes, (like ? like : &traffic->typical)->ratio[kind]);
    guessed[UNCERTAINTY] = guessed[TRAFFIC_DRAM_READ] + guessed[TRAFFIC_DRAM_WRITE];
    for (int kind = 0; kind < PRICED_KINDS; kind++) {
        charge(traffic, price->trace, kind, guessed[kind]);
        price->guessed[kind] += guessed[kind];
    }
    price->guessed_bytes += bytes;
    traffic->counts[MPROOF_UNSEEN_BYTES] += bytes;

    if (price->wanted_since != traffic->window.number)
        price->wanted_bytes = 0;
    price->wanted_since = traffic->window.number;
    price->wanted_bytes += bytes;
    traffic->window.wanted_bytes += bytes;
}

/* Also replaces the guesses that were made in this context before there was a price. */
static void charge_at_price(struct traffic *traffic, struct price *price, int64_t bytes)
{
    for (int kind = 0; kind < PRICED_KINDS; kind++) {
        charge(traffic, price->trace, kind,
               at_ratio(bytes + price->guessed_bytes, price->ratio[kind]) - price->guessed[kind]);
        price->guessed[kind] = 0;
    }
    traffic->counts[MPROOF_UNSEEN_BYTES] -= price->guessed_bytes;
    price->guessed_bytes = 0;
}

/* While the model warms up its misses are too many, so a price is better where there is one. */
static bool trusts_model(const struct traffic *traffic, const struct price *price)
{
    return traffic->window.stage != STAGE_WARMING || !price->is_settled;
}

static struct trial *trial_of(struct traffic *traffic, struct price *price)
{
    if (!price->is_tried) {
        price->is_tried = true;
        price->next_tried = traffic->tried;
        traffic->tried = price;
    }
    return &price->trials[traffic->window.stage != STAGE_WARMING];
}

static void count_probing_time(struct traffic *traffic, struct trace_traffic *trace,
                               const struct price *price)
{
    const struct use *use = &trace->watched;
    int64_t ticks;
    if (price->speed) {
        ticks = use->ticks - use->instructions * price->speed / 1024;
    } else {
        int64_t probes = use->instructions * trace->probes_per_1024 / 1024;
        ticks =
            mproof_us_to_ticks((probes * PROBE_PS + (int64_t)trace->reports * REPORT_PS) / 1000) /
            1000;
    }
    traffic->window.cost_ticks += ticks;
    traffic->probing_ticks += ticks;
    trace->unpublished_tool_ticks += ticks;
    trace->reports = 0;
}

static void price_watched(struct traffic *traffic, struct trace_traffic *trace, struct price *price)
{
    int64_t bytes = trace->watched.bytes;
    if (!price->is_settled && !price->trials[0].bytes && !price->trials[1].bytes) {
        traffic->window.novel_bytes += bytes;
        if (price->wanted_since == traffic->window.number)
            traffic->window.wanted_bytes -= price->wanted_bytes;
        price->wanted_bytes = 0;
    }
    trial_of(traffic, price)->bytes += bytes;
    traffic->counts[MPROOF_WATCHED_BYTES] += bytes;
    if (!trusts_model(traffic, price))
        charge_at_price(traffic, price, bytes);
    count_probing_time(traffic, trace, price);
}

static void price_trace(struct traffic *traffic, struct trace_traffic *trace)
{
    struct price *ring = ring_of(traffic, trace);
    if (!ring) {
        traffic->counts[MPROOF_UNSEEN_BYTES] += trace->plain.bytes + trace->watched.bytes;
        return;
    }
    if (trace->plain.instructions)
        time_trace(traffic, trace, ring);
    if (trace->plain.bytes && ring->current->is_settled)
        charge_at_price(traffic, ring->current, trace->plain.bytes);
    else if (trace->plain.bytes)
        guess(traffic, ring->current, trace->plain.bytes);
    if (trace->watched.instructions)
        price_watched(traffic, trace, ring->current);
    traffic->window.bytes += trace->plain.bytes + trace->watched.bytes;
    traffic->window.beat_bytes += trace->plain.bytes + trace->watched.bytes;
}

void mproof_traffic_price(struct traffic *traffic)
{
    for (struct trace_traffic *trace = traffic->used; trace; trace = trace->next_used) {
        price_trace(traffic, trace);
        trace->plain = trace->watched = (struct use){0};
        trace->is_used = false;
    }
    traffic->used = NULL;
}

void mproof_traffic_observe(struct traffic *traffic, struct trace_traffic *trace, uint64_t line,
                            enum touch touch)
{
    uint32_t moved[TRAFFIC_KINDS] = {0};
    bool was_full = mproof_cache_model_is_full(&traffic->model);
    mproof_cache_model_touch(&traffic->model, line, touch, moved);
    trace->reports++;
    struct price *ring = ring_of(traffic, trace);
    if (!ring || !(moved[TRAFFIC_L2] | moved[TRAFFIC_DRAM_WRITE]))
        return;

    struct trial *trial = trial_of(traffic, ring->current);
    bool trusted = trusts_model(traffic, ring->current);
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        trial->moved[kind] += moved[kind];
        if (trusted)
            charge(traffic, trace, kind, (int64_t)moved[kind] * SAMPLE_BYTES);
    }
    traffic->window.misses +=
        MPROOF_MAX(moved[TRAFFIC_DRAM_READ], touch == TOUCH_OVERWRITE && moved[TRAFFIC_DRAM_WRITE]);
    /* Until the model has filled, a line that it lacks may have come in while nobody watched. */
    if (trusted && !was_full && mproof_engine.model != MODEL_ALWAYS)
        charge(traffic, trace, UNCERTAINTY, (int64_t)moved[TRAFFIC_DRAM_READ] * SAMPLE_BYTES / 2);
}

/* Starts afresh if what the model holds has probably been pushed out since, or its size is wrong.
 */
static void age_model(struct traffic *traffic)
{
    const struct mproof_node_facts *node = &mproof_engine.node;
    uint32_t threads = MPROOF_MAX(mproof_engine.busy_threads, 1);
    int64_t capacity_bytes = (int64_t)traffic->model.capacity[CACHE_LEVELS - 1] * SAMPLE_BYTES;
    if (threads == traffic->sized_for_threads && traffic->unmodelled_bytes < capacity_bytes / 2)
        return;

    uint64_t bytes[CACHE_LEVELS];
    for (int level = 0; level < CACHE_LEVELS; level++) {
        uint64_t users = (uint64_t)MPROOF_MAX(node->cache_ranks[level], 1) * threads;
        uint64_t size = node->cache_bytes[level];
        bytes[level] = MPROOF_MIN(size, size * MPROOF_MAX(node->cache_instances[level], 1) / users);
    }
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

static int64_t square_root(int64_t square)
{
    int64_t root = 0;
    for (int64_t bit = INT64_C(1) << 20; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= square)
            root += bit;
    return root;
}

/* A weighted mean of the old ratios and the trial's, in which the old fade. */
static void learn(struct price *price, const struct trial *trial, int64_t weight,
                  bool model_was_full)
{
    int64_t old_weight = price->evidence - price->evidence / 4;
    if (weight >= STRONG_EVIDENCE_BYTES)
        old_weight = MPROOF_MIN(old_weight, weight);
    int64_t share = ratio_of(weight, weight + old_weight);
    int64_t disagreement = 0;
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        int64_t step =
            ratio_of((int64_t)trial->moved[kind] * SAMPLE_BYTES, trial->bytes) - price->ratio[kind];
        price->ratio[kind] += at_ratio(step, share);
        if (kind >= TRAFFIC_DRAM_READ && price->is_settled)
            disagreement += llabs(step) / 2;
    }
    int64_t lines = (int64_t)trial->moved[TRAFFIC_DRAM_READ] + trial->moved[TRAFFIC_DRAM_WRITE];
    int64_t doubtful_lines = square_root(lines) + (model_was_full ? 0 : lines / 2);
    int64_t uncertainty = disagreement + ratio_of(doubtful_lines * SAMPLE_BYTES, trial->bytes);
    price->ratio[UNCERTAINTY] += at_ratio(uncertainty - price->ratio[UNCERTAINTY], share);
    price->evidence = weight + old_weight;
    price->is_settled = true;
}

static void add_trial(struct trial *sum, const struct trial *more)
{
    sum->bytes += more->bytes;
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        sum->moved[kind] += more->moved[kind];
}

static void settle(struct traffic *traffic)
{
    bool full = mproof_cache_model_is_full(&traffic->model);
    struct trial all = {0};
    for (struct price *price = traffic->tried; price; price = price->next_tried) {
        struct trial *warming = &price->trials[STAGE_WARMING],
                     *measured = &price->trials[STAGE_MEASURING];
        add_trial(&all, measured);
        if (measured->bytes && (price->is_settled || measured->bytes * 4 >= warming->bytes)) {
            learn(price, measured, measured->bytes, full);
        } else if (!price->is_settled && warming->bytes) {
            add_trial(measured, warming);
            learn(price, measured, measured->bytes / 8 + 1, false);
        }
        if (price->is_settled)
            price->trace->last_settled = price;
        *warming = *measured = (struct trial){0};
        price->is_tried = false;
    }
    traffic->tried = NULL;
    if (all.bytes)
        learn(&traffic->typical, &all, all.bytes, full);
}

bool mproof_traffic_beat(struct traffic *traffic, int64_t now, int64_t active_ticks)
{
    struct window *window = &traffic->window;
    bool was_open = window->stage != STAGE_CLOSED;
    mproof_window_beat(window, now, active_ticks, traffic->model.capacity[CACHE_LEVELS - 1]);
    bool is_open = window->stage != STAGE_CLOSED;
    if (is_open && (!was_open || mproof_engine.model == MODEL_ALWAYS))
        age_model(traffic);
    if (was_open && !is_open)
        settle(traffic);
    return is_open;
}

void mproof_traffic_forget(struct traffic *traffic)
{
    traffic->tried = NULL;
    for (int i = 0; i < PRICE_BUCKETS; i++)
        traffic->buckets[i] = NULL;
    mproof_pool_empty(&traffic->prices, 0);
}
