/*
 * Memory traffic for all of a run, from a cache model that sees only windows of it: a stratified
 * ratio estimator. Windows measure a stratum's ratio, and between them its exact bytes are
 * multiplied by that.
 *
 * A stratum is a trace in one context, either in cache or out of it. One routine can serve small
 * and large data, and a few addresses at each sample of the time tell which it has now: it is out
 * of cache in regions that a cache would no longer hold. That is far too coarse for a count, but it
 * is free.
 *
 * strata.c chooses a ratio and charges for a use, ratio.c learns one, and window.c has the
 * schedule. tests/engine/test_traffic.c replays generated addresses through them all.
 */
#pragma once

#include "wrapper/engine/traffic/regions.h"
#include "wrapper/engine/traffic/reuse.h"
#include "wrapper/engine/traffic/sharing.h"
#include "wrapper/engine/traffic/window.h"

enum {
    SAMPLED_ADDRESSES = 4,
    STRATUM_BITS = 15,
};

/* What one of a trace's two copies did since it was last charged for. */
struct use {
    int64_t bytes, instructions, ticks;
};

struct trace_traffic {
    struct use plain, instrumented;
    struct trace_traffic *next_used;
    struct stratum *stratum;   /* of its last use */
    bool is_used, was_sampled; /* since the last flush */
    bool leaves_cache;         /* at its last sample */
    bool has_changed, sweeps;  /* between its last two: in that, and upwards through memory */
    bool stays_long;           /* it did, when it last came back into cache */
    uint8_t stay;              /* samples since it was out of cache, while they are few */
    uint8_t stream;            /* samples in a row that swept through new data, likewise */
    uint8_t landing;           /* samples for which the end of that stream still counts as recent */
    uint32_t moved[ESTIMATED_KINDS];
    uint32_t reports, probes_per_1024;
    uint32_t new_instructions; /* translated for the instrumented copy, and not yet paid for */

    /* What it has moved since the last flush, and all else that is not yet in the code record. */
    int64_t latest[ESTIMATED_KINDS], unpublished[ESTIMATED_KINDS];
    int64_t open_stretch,
        last_stretch; /* its bytes since its last sample, and between its last two */
    uintptr_t addresses[SAMPLED_ADDRESSES]; /* at its last sample */
    struct traffic_ratio *pooled[2];        /* over all contexts, by `leaves_cache` */
};

struct traffic {
    /* Both by metric. Bursts extrapolate from `counts`, so it has only the latest uses. */
    int64_t *counts, *revisions;
    int64_t probing_ticks; /* by which windows slowed the thread, not yet counted */
    struct trace_traffic *used;
    struct traffic_ratio *tried;
    struct traffic_ratio typical[2]; /* of all traces together, by `leaves_cache` */

    int64_t active_ticks; /* at the last periodic call */
    struct charges {
        int64_t bytes, borrowed_bytes, unmeasured_bytes, overdue_bytes, dram_bytes, error_bytes;
    } lately;                 /* at ratios, since then */
    int64_t unmodelled_bytes; /* read from memory since the model last saw an access */
    struct window window;
    struct sharing sharing;

    struct regions regions;
    struct {
        struct pool pool;
        struct stratum *buckets[1 << STRATUM_BITS];
    } ratios;
    struct cache_model model;
    struct reuse reuse;
};

/* Call it after adding to a trace's `plain` or `instrumented`. */
static inline void mproof_traffic_note_use(struct traffic *traffic, struct trace_traffic *trace)
{
    if (trace->is_used)
        return;
    trace->is_used = true;
    trace->next_used = traffic->used;
    traffic->used = trace;
}

/* Charges for the noted uses, in the current context. */
void mproof_traffic_charge(struct traffic *traffic);

/*
 * A sample of the time has found one of the trace's copies at these addresses. So many of its bytes
 * have not yet been added to its use.
 */
void mproof_traffic_sample(struct traffic *traffic, struct trace_traffic *trace,
                           const uintptr_t *addresses, int count, bool is_instrumented,
                           int64_t unflushed_bytes);

/* An access to a sampled line by an instrumented trace. */
static inline void mproof_traffic_observe(struct traffic *traffic, struct trace_traffic *trace,
                                          uint64_t line, enum touch touch)
{
    mproof_cache_model_touch(&traffic->model, line, touch, trace->moved);
    trace->reports++;
}

/*
 * The same for a string instruction. Without a trace it is one too long to wait for a window: it
 * is charged for at once, and the bytes are added to `moved_bytes`.
 */
void mproof_traffic_observe_range(struct traffic *traffic, struct trace_traffic *trace,
                                  uintptr_t start, size_t bytes, enum touch touch,
                                  int64_t moved_bytes[ESTIMATED_KINDS]);

/* Whether a window has measured the trace as it runs now. */
static inline bool mproof_traffic_has_measured(const struct trace_traffic *trace)
{
    return trace->pooled[trace->leaves_cache] && trace->pooled[trace->leaves_cache]->cache_lines;
}

/* Opens, moves on or closes the window, right after charging. True while it is open. */
bool mproof_traffic_tick(struct traffic *traffic, int64_t now, int64_t active_ticks);

/*
 * For a thread that could go on natively: whether it should stay in the engine, or enter it, for a
 * window. It is asked at every MPI call, so it must be cheap.
 */
static inline bool mproof_traffic_wants_engine(const struct traffic *traffic, int64_t now)
{
    return now >= traffic->window.opens_at;
}

/* The thread has run natively for so long, and has read about so much from memory meanwhile. */
void mproof_traffic_skip(struct traffic *traffic, int64_t ticks, int64_t dram_read_bytes);

/* The traces are about to be thrown away. */
void mproof_traffic_forget(struct traffic *traffic);
