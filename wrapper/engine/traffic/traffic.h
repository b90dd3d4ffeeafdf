/*
 * Memory traffic for all of a run from a cache model that sees only windows of it. Inside a window
 * a trace is charged what the model says, and earns a price; outside, its exact bytes are
 * multiplied by that price.
 */
#ifndef MPROOF_TRAFFIC_H
#define MPROOF_TRAFFIC_H

#include "wrapper/engine/traffic/price.h"
#include "wrapper/engine/traffic/window.h"

struct traffic {
    /* Both by metric. Bursts extrapolate from `counts`, so it has only what the latest uses moved.
     */
    int64_t *counts, *revisions;
    struct trace_traffic *used;
    struct price *tried;
    struct price typical;      /* of all traces together, for those that no window has seen */
    int64_t unmodelled_bytes;  /* surely read outside windows since the model was emptied */
    int64_t probing_ticks;     /* by which windows slowed the thread, not yet counted */
    int64_t window_misses;     /* sampled, in all stages */
    bool has_filled;           /* the model, at any time so far */
    bool has_just_turned_over; /* in the last window */
    uint32_t sized_for_threads;
    struct roaming roaming;
    struct window window;
    struct price_list prices;
    struct cache_model model;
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
void mproof_traffic_price(struct traffic *traffic);

/* An access to a sampled line by an instrumented trace. */
void mproof_traffic_observe(struct traffic *traffic, struct trace_traffic *trace, uint64_t line,
                            enum touch touch);

/*
 * The same for a string instruction. Without a trace it is one too long to wait for a window: it
 * is charged for at once, and the bytes are added to `moved_bytes`.
 */
void mproof_traffic_observe_range(struct traffic *traffic, struct trace_traffic *trace,
                                  uintptr_t start, size_t bytes, enum touch touch,
                                  int64_t moved_bytes[TRAFFIC_KINDS]);

/* Opens, moves on or closes the window, right after pricing. True while it is open. */
bool mproof_traffic_tick(struct traffic *traffic, int64_t now, int64_t active_ticks);

/*
 * For a thread that could go on natively: whether it should stay in the engine, or enter it, for a
 * window. It is asked at every MPI call, so it must be cheap.
 */
bool mproof_traffic_wants_engine(const struct traffic *traffic, int64_t now);

/* The thread has run natively for so long, and has read about so much from memory meanwhile. */
void mproof_traffic_skip(struct traffic *traffic, int64_t ticks, int64_t dram_read_bytes);

/* The traces are about to be thrown away. */
void mproof_traffic_forget(struct traffic *traffic);

#endif
