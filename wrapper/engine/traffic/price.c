/* Choosing among a trace's prices, and learning them. */
#include "wrapper/engine/traffic/price.h"

#include <stdlib.h>

#include "wrapper/engine/engine.h"

enum {
    SHORT_LOOP_BYTES = 4096, /* the first class of length; each further one is 8 times longer */

    SPEED_SAMPLE_US = 400,

    STRONG_EVIDENCE_BYTES = 8 << 20,
    CLEAR_CHANGE_LINES = 500,
};

static struct price *new_price(struct price_list *list, struct trace_traffic *trace,
                               uint32_t context)
{
    if (!mproof_pool_ensure(&list->pool, sizeof(struct price)))
        return NULL;
    struct price *price = mproof_pool_take(&list->pool, sizeof(*price));
    price->trace = trace;
    price->context = context;
    price->variant = price->current = price;
    return price;
}

static struct price *ring_of(struct price_list *list, struct trace_traffic *trace)
{
    uint32_t context = atomic_load_explicit(&mproof_engine.context, memory_order_relaxed);
    if (trace->ring && trace->ring->context == context)
        return trace->ring;
    struct price **bucket =
        &list->buckets[mproof_hash_word((uintptr_t)trace + context) % PRICE_BUCKETS];
    struct price *ring = *bucket;
    while (ring && (ring->trace != trace || ring->context != context))
        ring = ring->same_hash;
    if (!ring && (ring = new_price(list, trace, context))) {
        ring->same_hash = *bucket;
        *bucket = ring;
    }
    return trace->ring = ring ? ring : trace->ring;
}

/* A loop that is still running is taken to be as long as last time, until it gets longer. */
static int length_class(struct trace_traffic *trace, int last_class)
{
    /* Where a long run ends and short ones follow, the short ones have most of the bytes. */
    int64_t bytes = trace->plain.bytes + trace->instrumented.bytes +
                    (trace->departures > 1 ? 0 : trace->looped_bytes);
    int class = 0;
    for (int64_t limit = SHORT_LOOP_BYTES * MPROOF_MAX(trace->departures, 1);
         bytes >= limit && class < 5; limit *= 8)
        class ++;
    trace->looped_bytes = trace->departures ? 0 : bytes;
    return trace->departures ? class : MPROOF_MAX(class, last_class);
}

/* The better of the last two measurements, since the thread can be preempted; 0 between them. */
static int64_t measure_speed(struct trace_traffic *trace)
{
    struct use *timed = &trace->timed;
    timed->ticks += trace->plain.ticks;
    timed->instructions += trace->plain.instructions;
    if (timed->ticks * 1000 < SPEED_SAMPLE_US * mproof_engine.ticks_per_ms || !timed->instructions)
        return 0;
    int64_t speed = timed->ticks * 1024 / timed->instructions + 1, last = trace->last_speed;
    *timed = (struct use){0};
    trace->last_speed = speed;
    return last ? MPROOF_MIN(speed, last) : speed;
}

/* A step in roaming counts for less, since that lags behind a change of data. */
static int distance(const struct price *price, int length_class, int roaming)
{
    return 3 * abs(price->length_class - length_class) + 2 * abs(price->roaming - roaming);
}

static struct price *variant_for(struct price_list *list, struct price *ring, int length_class,
                                 int roaming)
{
    struct price *price = ring->current, *added;
    do {
        if (!distance(price, length_class, roaming))
            return price;
    } while ((price = price->variant) != ring->current);
    if (!(added = new_price(list, ring->trace, ring->context)))
        return price;
    added->length_class = length_class;
    added->roaming = roaming;
    added->variant = ring->variant;
    return ring->variant = added;
}

struct price *mproof_price_choose(struct price_list *list, struct trace_traffic *trace,
                                  enum roaming_class roaming)
{
    struct price *ring = ring_of(list, trace);
    if (!ring)
        return NULL;
    struct price *price =
        variant_for(list, ring, length_class(trace, ring->current->length_class), roaming);
    if (price != ring->current) {
        trace->timed = (struct use){0};
        trace->last_speed = 0;
    }
    int64_t speed = measure_speed(trace);
    if (speed) {
        price->timings += price->timings < 8;
        price->speed += (speed - price->speed) / price->timings;
    }
    return ring->current = price;
}

bool mproof_price_is_novel(const struct price *price)
{
    const struct price *other = price;
    do {
        if (other->length_class == price->length_class && (other->is_settled || other->is_tried))
            return false;
    } while ((other = other->variant) != price);
    return true;
}

const struct price *mproof_price_nearest_settled(const struct price *price)
{
    const struct price *nearest = NULL;
    for (const struct price *other = price->variant; other != price; other = other->variant)
        if (other->is_settled &&
            (!nearest || distance(other, price->length_class, price->roaming) <
                             distance(nearest, price->length_class, price->roaming)))
            nearest = other;
    return nearest ? nearest : price->trace->last_settled;
}

static int64_t ratio_of(int64_t part, int64_t whole)
{
    return (int64_t)(((__int128)part << RATIO_SHIFT) / MPROOF_MAX(whole, 1));
}

static int64_t square_root(int64_t square)
{
    int64_t root = 0;
    for (int64_t bit = INT64_C(1) << 20; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= square)
            root += bit;
    return root;
}

/* Whether the trial is too far from the price for chance, so that the program has changed. */
static bool contradicts(const struct price *price, const struct trial *trial)
{
    int64_t seen = trial->moved[TRAFFIC_DRAM_READ];
    int64_t foreseen =
        mproof_at_ratio(trial->bytes, price->ratio[TRAFFIC_DRAM_READ]) / SAMPLE_BYTES;
    return MPROOF_MAX(seen, foreseen) > 4 * MPROOF_MIN(seen, foreseen) + CLEAR_CHANGE_LINES;
}

/* Has so many of the bytes since the last window charged for again, at the ratios to come. */
static void take_back(struct price *price, int64_t bytes)
{
    price->guessed_bytes += bytes;
    for (int kind = 0; kind < PRICED_KINDS; kind++)
        price->guessed[kind] += mproof_at_ratio(bytes, price->ratio[kind]);
}

/* A weighted mean of the old ratios and the trial's, in which the old fade. */
static void learn(struct price *price, const struct trial *trial, int64_t weight, enum sight sight)
{
    int64_t old_weight = price->evidence - price->evidence / 4;
    if (trial->bytes >= STRONG_EVIDENCE_BYTES)
        old_weight = MPROOF_MIN(old_weight, trial->bytes);
    int64_t share = ratio_of(weight, weight + old_weight), disagreement = 0;
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        bool recurs = kind < TRAFFIC_DRAM_READ || sight != SAW_FIRST_TOUCHES;
        int64_t moved = recurs ? (int64_t)trial->moved[kind] * SAMPLE_BYTES : 0;
        int64_t step = ratio_of(moved, trial->bytes) - price->ratio[kind];
        price->ratio[kind] += mproof_at_ratio(step, share);
        if (kind >= TRAFFIC_DRAM_READ && price->is_settled)
            disagreement += llabs(step) / 2;
    }
    int64_t lines = (int64_t)trial->moved[TRAFFIC_DRAM_READ] + trial->moved[TRAFFIC_DRAM_WRITE];
    int64_t doubtful_lines = square_root(lines) + (sight == SAW_TURNOVER ? 0 : lines / 2) +
                             (price->is_settled ? 0 : lines / 4);
    int64_t uncertainty = disagreement + ratio_of(doubtful_lines * SAMPLE_BYTES, trial->bytes);
    price->ratio[UNCERTAINTY] += mproof_at_ratio(uncertainty - price->ratio[UNCERTAINTY], share);
    price->evidence = weight + old_weight;
    price->is_settled = true;
    price->sight = sight;
}

void mproof_trial_add(struct trial *sum, const struct trial *more)
{
    sum->bytes += more->bytes;
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        sum->moved[kind] += more->moved[kind];
}

void mproof_price_settle(struct price *price, const struct window *window, enum sight sight)
{
    struct trial *warming = &price->trials[STAGE_WARMING],
                 *measured = &price->trials[STAGE_MEASURING];
    if (measured->bytes && (price->is_settled || measured->bytes * 4 >= warming->bytes)) {
        /* A change comes halfway through the gap on average, but a first sight is untypical. */
        if (window->is_regular && price->is_settled) {
            take_back(price, price->is_proven ? price->charged_bytes / 2 : price->charged_bytes);
            price->evidence /= price->is_proven ? 1 : 4;
            price->is_proven = true;
            if (window->was_surprised && contradicts(price, measured))
                price->evidence = price->used_bytes = 0;
            price->asked_bytes = price->used_bytes;
            price->charged_bytes = 0;
        }
        /* A window that new code has opened shows the old code at an unusual moment. */
        int64_t weight =
            price->is_settled && !window->is_regular ? measured->bytes / 8 + 1 : measured->bytes;
        learn(price, measured, weight, sight);
    } else if (!price->is_settled && warming->bytes &&
               (price->roaming != ROAMS_MOSTLY || sight == SAW_TURNOVER)) {
        /* Better than nothing, and soon outweighed. Roaming without misses is only its lag. */
        mproof_trial_add(measured, warming);
        learn(price, measured, measured->bytes / 8 + 1, MPROOF_MIN(sight, SAW_PART));
    }
    *warming = *measured = (struct trial){0};
}

void mproof_price_forget_all(struct price_list *list)
{
    for (int i = 0; i < PRICE_BUCKETS; i++)
        if (list->buckets[i])
            list->buckets[i] = NULL;
    mproof_pool_empty(&list->pool, 0);
}
