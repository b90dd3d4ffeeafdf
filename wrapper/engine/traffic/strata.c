/* Finds a use's stratum, and charges it what the model saw or else the best ratio there is. */
#include "wrapper/engine/traffic/strata.h"

#include <stdlib.h>

#include "wrapper/engine/engine.h"

enum {
    /* A stratum that has touched the cache's size so often is worth a window, whatever is spent. */
    OVERDUE_CACHES = 8,
    CONVINCING_CONTEXTS = 4, /* more make a borrowed ratio no surer */
};

struct stratum {
    struct traffic_ratio ratio;
    const struct trace_traffic *trace;
    struct stratum *same_hash;
    uint32_t context;
    bool leaves_cache, is_tried;
    int64_t observed_bytes; /* of DRAM, that it was charged straight from the model */
    /* Its bytes since a window last measured it, and what they have been charged. */
    int64_t gap_bytes, charged[CHARGED_KINDS];
};

static const uint8_t metric_of[CHARGED_KINDS] = {
    [TRAFFIC_L2] = MPROOF_L2_BYTES,
    [TRAFFIC_L3] = MPROOF_L3_BYTES,
    [TRAFFIC_DRAM_READ] = MPROOF_DRAM_READ_BYTES,
    [TRAFFIC_DRAM_WRITE] = MPROOF_DRAM_WRITE_BYTES,
    [UNCERTAINTY] = MPROOF_DRAM_ERROR_BYTES,
    [UNSEEN] = MPROOF_UNSEEN_BYTES,
};

static void book(int64_t *by_metric, int64_t *of_trace, int kind, int64_t bytes)
{
    if (kind != NOISE)
        by_metric[metric_of[kind]] += bytes;
    if (kind != UNSEEN)
        of_trace[kind == NOISE ? UNCERTAINTY : kind] += bytes;
}

static bool is_known(const struct traffic_ratio *ratio)
{
    return ratio && ratio->evidence;
}

/* A window that ends just as the stratum begins has seen only its edge, and a second must tell. */
static bool is_settled(const struct traffic_ratio *ratio)
{
    return ratio->cache_lines && !ratio->is_glimpse;
}

/* Only a ratio that has been held against other contexts tells much about one more. */
static int64_t error_in_new_context(const struct traffic_ratio *pooled)
{
    return mproof_dram_of(pooled->of) / MPROOF_MAX(pooled->contexts, 1);
}

/*
 * For a use that was never measured: the trace's ratio in other contexts, or else its ratio when
 * it stays in cache, or else that of all traces. The further away the lender, the larger the error.
 */
static void borrow(const struct traffic *traffic, const struct trace_traffic *trace,
                   struct traffic_ratio *ratio)
{
    const struct traffic_ratio *alike = trace->pooled[trace->leaves_cache],
                               *staying = trace->pooled[false];
    const struct traffic_ratio *typical = &traffic->typical[trace->leaves_cache];
    const struct traffic_ratio *lender = is_known(alike)     ? alike
                                         : is_known(staying) ? staying
                                                             : typical;
    int64_t error = lender == alike ? error_in_new_context(alike) : mproof_dram_of(typical->of);
    /* Unknown code out of cache may miss on all its bytes, however seldom other code does. */
    if (trace->leaves_cache && (lender == typical || !is_known(typical)))
        error = MPROOF_MAX(error, WHOLE);
    for (int kind = 0; kind < CHARGED_KINDS; kind++)
        ratio->of[kind] = lender->of[kind];
    ratio->of[UNCERTAINTY] += MPROOF_MAX(error, TRIFLE);
    ratio->of[UNSEEN] = lender == typical ? WHOLE : 0;
    ratio->cache_lines = 0;
}

/* The one for the trace's present use. NULL if there is no room. */
static struct stratum *stratum_of(struct traffic *traffic, struct trace_traffic *trace)
{
    uint32_t context = atomic_load_explicit(&mproof_engine.context, memory_order_relaxed);
    struct stratum *stratum = trace->stratum;
    if (stratum && stratum->context == context && stratum->leaves_cache == trace->leaves_cache)
        return stratum;
    uint64_t key = mproof_hash_add((uintptr_t)trace + trace->leaves_cache, (uint64_t)context << 32);
    struct stratum **bucket = &traffic->ratios.buckets[mproof_hash_bucket(key, STRATUM_BITS)];
    for (stratum = *bucket; stratum; stratum = stratum->same_hash)
        if (stratum->trace == trace && stratum->context == context &&
            stratum->leaves_cache == trace->leaves_cache)
            return trace->stratum = stratum;

    struct pool *pool = &traffic->ratios.pool;
    if (!mproof_pool_ensure(pool, sizeof(*stratum) + sizeof(struct traffic_ratio)))
        return NULL;
    if (!trace->pooled[trace->leaves_cache])
        trace->pooled[trace->leaves_cache] = mproof_pool_take(pool, sizeof(struct traffic_ratio));
    stratum = mproof_pool_take(pool, sizeof(*stratum));
    stratum->trace = trace;
    stratum->context = context;
    stratum->leaves_cache = trace->leaves_cache;
    stratum->same_hash = *bucket;
    borrow(traffic, trace, &stratum->ratio);
    return trace->stratum = *bucket = stratum;
}

/*
 * Charges for the gap again, by what is known now. That must wait for a use of the stratum, since
 * counts go to the context that the thread is in.
 */
static void revise(struct traffic *traffic, struct trace_traffic *trace, struct stratum *stratum)
{
    if (!stratum->ratio.cache_lines)
        borrow(traffic, trace, &stratum->ratio);
    bool ends_gap = stratum->is_tried && !traffic->window.is_open && is_settled(&stratum->ratio);
    for (int kind = 0; kind < CHARGED_KINDS; kind++) {
        int64_t due = mproof_at_ratio(stratum->gap_bytes, stratum->ratio.of[kind]);
        book(traffic->revisions, trace->unpublished, kind, due - stratum->charged[kind]);
        stratum->charged[kind] = ends_gap ? 0 : due;
    }
    if (ends_gap)
        stratum->gap_bytes = stratum->is_tried = 0;
}

static void charge_at_ratio(struct traffic *traffic, struct trace_traffic *trace,
                            const struct traffic_ratio *ratio, int64_t bytes)
{
    for (int kind = 0; kind < CHARGED_KINDS; kind++)
        book(traffic->counts, trace->latest, kind, mproof_at_ratio(bytes, ratio->of[kind]));
    traffic->lately.bytes += bytes;
    traffic->lately.borrowed_bytes += ratio->cache_lines ? 0 : bytes;
    traffic->lately.unmeasured_bytes += mproof_traffic_has_measured(trace) ? 0 : bytes;
    traffic->lately.dram_bytes += mproof_at_ratio(bytes, mproof_dram_of(ratio->of));
    traffic->lately.error_bytes += mproof_at_ratio(bytes, ratio->of[UNCERTAINTY]);
    traffic->unmodelled_bytes += mproof_at_ratio(bytes, ratio->of[TRAFFIC_DRAM_READ]);
}

/* Turns sampled lines into bytes, and clears them. */
static void take_lines(const struct traffic *traffic, uint32_t *lines, int64_t *moved)
{
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++) {
        moved[kind] = (int64_t)lines[kind] * SAMPLE_BYTES;
        lines[kind] = 0;
    }
    /* Whether another thread has really fetched a shared line just before is a matter of timing. */
    for (int kind = TRAFFIC_DRAM_READ; kind <= TRAFFIC_DRAM_WRITE; kind++) {
        int64_t spared = mproof_at_ratio(moved[kind], WHOLE - traffic->sharing.own_misses);
        moved[kind] -= spared;
        moved[UNCERTAINTY] += spared;
    }
}

static void add_to_trials(struct traffic *traffic, struct stratum *stratum, int64_t bytes,
                          const int64_t *moved)
{
    /* Loading data that all fits so far counts once, and earns no ratio. */
    int64_t recurring[ESTIMATED_KINDS];
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
        recurring[kind] = moved[kind];
    if (!mproof_cache_model_has_filled(&traffic->model))
        recurring[TRAFFIC_DRAM_READ] = recurring[TRAFFIC_DRAM_WRITE] = 0;
    mproof_ratio_try(&stratum->ratio, &traffic->tried, bytes, recurring);
    struct traffic_ratio *pooled = stratum->trace->pooled[stratum->leaves_cache];
    mproof_ratio_try(pooled, &traffic->tried, bytes, recurring);
    mproof_ratio_try(&traffic->typical[stratum->leaves_cache], &traffic->tried, bytes, recurring);
    if (traffic->window.is_warm && !stratum->is_tried && !stratum->ratio.cache_lines)
        pooled->contexts = MPROOF_MIN(pooled->contexts + 1, CONVINCING_CONTEXTS);
    stratum->is_tried |= traffic->window.is_warm;
}

/* False if the model is too cold to tell more than the ratio does. */
static bool charge_as_observed(struct traffic *traffic, struct trace_traffic *trace,
                               struct stratum *stratum, int64_t bytes, enum sight sight)
{
    int64_t moved[ESTIMATED_KINDS];
    take_lines(traffic, trace->moved, moved);
    traffic->counts[MPROOF_WATCHED_BYTES] += bytes;
    if (traffic->window.is_open && sight == WATCHED)
        add_to_trials(traffic, stratum, bytes, moved);
    if (mproof_cache_model_stale_lines(&traffic->model) &&
        mproof_cache_model_has_filled(&traffic->model) && mproof_traffic_has_measured(trace))
        return false;

    moved[UNCERTAINTY] -= mproof_sampling_error(stratum->observed_bytes);
    stratum->observed_bytes += mproof_dram_of(moved);
    moved[UNCERTAINTY] += mproof_sampling_error(stratum->observed_bytes);
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
        book(traffic->counts, trace->latest, kind, moved[kind]);
    return true;
}

void mproof_strata_charge(struct traffic *traffic, struct trace_traffic *trace, int64_t bytes,
                          enum sight sight)
{
    if (bytes <= 0)
        return;
    /* Between frequent MPI calls most uses are tiny, and not worth looking for their context. */
    struct stratum *stratum = trace->stratum;
    if (bytes < SAMPLE_BYTES && sight == UNWATCHED && stratum &&
        stratum->leaves_cache == trace->leaves_cache) {
        charge_at_ratio(traffic, trace, &stratum->ratio, bytes);
        return;
    }
    if (!(stratum = stratum_of(traffic, trace))) {
        struct traffic_ratio ratio;
        borrow(traffic, trace, &ratio);
        charge_at_ratio(traffic, trace, &ratio, bytes);
        take_lines(traffic, trace->moved, ratio.trial);
        return;
    }
    revise(traffic, trace, stratum);
    if (sight != UNWATCHED && charge_as_observed(traffic, trace, stratum, bytes, sight))
        return;
    charge_at_ratio(traffic, trace, &stratum->ratio, bytes);
    stratum->gap_bytes += bytes;
    if (!is_settled(&stratum->ratio) &&
        stratum->gap_bytes > OVERDUE_CACHES * (int64_t)mproof_cache_model_bytes(&traffic->model))
        traffic->lately.overdue_bytes += bytes;
    for (int kind = 0; kind < CHARGED_KINDS; kind++)
        stratum->charged[kind] += mproof_at_ratio(bytes, stratum->ratio.of[kind]);
}

bool mproof_strata_charge_change(struct traffic *traffic, struct trace_traffic *trace,
                                 int64_t bytes, bool begins)
{
    const struct stratum *strata[2];
    for (int leaves_cache = 0; leaves_cache < 2; leaves_cache++) {
        trace->leaves_cache = leaves_cache;
        if (!(strata[leaves_cache] = stratum_of(traffic, trace)))
            return false;
    }
    const struct traffic_ratio *staying = &strata[false]->ratio, *leaving = &strata[true]->ratio;
    bool is_glitch = leaving->cache_lines && !staying->cache_lines && !trace->stays_long;
    trace->leaves_cache = begins || is_glitch;
    mproof_strata_charge(traffic, trace, bytes / 2, UNWATCHED);
    trace->leaves_cache = is_glitch;
    mproof_strata_charge(traffic, trace, bytes - bytes / 2, UNWATCHED);
    return true;
}

void mproof_strata_doubt_change(struct traffic *traffic, struct trace_traffic *trace, int64_t bytes)
{
    const struct traffic_ratio *staying = trace->pooled[false], *leaving = trace->pooled[true];
    int64_t step = mproof_dram_of((is_known(leaving) ? leaving : &traffic->typical[true])->of) -
                   mproof_dram_of((is_known(staying) ? staying : &traffic->typical[false])->of);
    book(traffic->counts, trace->latest, UNCERTAINTY, mproof_at_ratio(bytes, llabs(step)));
}

void mproof_strata_charge_lines(struct traffic *traffic, uint32_t lines[ESTIMATED_KINDS],
                                int64_t moved_bytes[ESTIMATED_KINDS])
{
    int64_t moved[ESTIMATED_KINDS];
    take_lines(traffic, lines, moved);
    moved[UNCERTAINTY] += SAMPLE_BYTES; /* A run of lines is sampled evenly. */
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++)
        book(traffic->counts, moved_bytes, kind, moved[kind]);
}
