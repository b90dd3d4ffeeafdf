/*
 * Memory traffic for all of a run from a cache model that sees only windows of it. A window gives
 * each trace a price: the bytes that it moves at each level for each byte that it loads or stores.
 * Outside windows, the exact byte counts are multiplied by these prices. A trace has a price for
 * each phase and each speed at which it runs there, since one routine serves small and large data.
 */
#ifndef MPROOF_TRAFFIC_H
#define MPROOF_TRAFFIC_H

#include "wrapper/engine/cache_model.h"
#include "wrapper/engine/system.h"
#include "wrapper/engine/window.h"

enum {
    PRICE_BUCKETS = 4096,
    UNCERTAINTY = TRAFFIC_KINDS, /* priced like traffic */
    PRICED_KINDS,
};

struct trial {
    int64_t bytes;
    uint32_t moved[TRAFFIC_KINDS];
};

struct price {
    struct trace_traffic *trace;
    struct price *same_hash, *next_tried;
    struct price *other_speed; /* a ring */
    struct price *current;     /* of the ring, kept in the one that is in the hash table */
    uint32_t context;
    bool is_settled, is_tried;
    int64_t speed;               /* ticks for 1024 instructions without probes; 0 if unknown */
    int64_t ratio[PRICED_KINDS]; /* in units of 2^-20 */
    int64_t evidence;            /* the bytes on which the ratios rest */
    struct trial trials[2];      /* in this window, while warming and while measuring */
    int64_t guessed_bytes, guessed[PRICED_KINDS]; /* charged before it was settled */
    int64_t wanted_bytes;                         /* its part of the window's */
    uint32_t wanted_since;
};

/* What one of a trace's two copies did since it was last priced. */
struct use {
    int64_t bytes, instructions, ticks;
};

struct trace_traffic {
    struct use plain, watched;
    struct use timed; /* without probes, towards the next measurement of its speed */
    struct trace_traffic *next_used;
    struct price *ring, *last_settled;
    int64_t unpublished[TRAFFIC_KINDS], unpublished_tool_ticks;
    uint32_t probes_per_1024, reports;
    bool is_used;
};

struct traffic {
    int64_t *counts; /* by metric */
    struct trace_traffic *used;
    struct price *tried;
    struct price typical;     /* of all traces together, for those that no window has seen */
    int64_t unmodelled_bytes; /* read from memory outside windows since the model was emptied */
    int64_t probing_ticks;    /* by which windows slowed the thread, not yet counted */
    uint32_t sized_for_threads;
    struct window window;
    struct pool prices;
    struct price *buckets[PRICE_BUCKETS];
    struct cache_model model;
};

/* Call it after adding to a trace's `plain` or `watched`. */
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

/* An access to a sampled line by a watched trace. */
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
bool mproof_traffic_beat(struct traffic *traffic, int64_t now, int64_t active_ticks);

/* The traces are about to be thrown away. */
void mproof_traffic_forget(struct traffic *traffic);

#endif
