/*
 * A price is what a trace moves at each level of memory for each byte that it loads or stores.
 * One routine serves small and large data, so a trace has a price for each context, each length of
 * its loop, and each class of roaming. All arithmetic is in integers: floating point would raise
 * the application's flags.
 */
#ifndef MPROOF_PRICE_H
#define MPROOF_PRICE_H

#include "wrapper/engine/system.h"
#include "wrapper/engine/traffic/cache_model.h"
#include "wrapper/engine/traffic/roaming.h"
#include "wrapper/engine/traffic/window.h"

enum {
    RATIO_SHIFT = 20,
    PRICE_BUCKETS = 1 << 15,
    UNCERTAINTY = TRAFFIC_KINDS, /* priced like traffic */
    PRICED_KINDS,
};

/* What a window's misses are evidence of. */
enum sight {
    SAW_FIRST_TOUCHES, /* all data seen so far fits in cache, so it may well be loaded only once */
    SAW_PART,          /* too few to turn the model over: some may have come in during the gap */
    SAW_TURNOVER,
};

struct trial {
    int64_t bytes;
    uint32_t moved[TRAFFIC_KINDS];
};

/* What each use of it needs comes first. */
struct price {
    struct trace_traffic *trace;
    struct price *variant; /* a ring of the trace's prices in this context */
    struct price *current; /* of the ring; like `same_hash`, kept in its first */
    struct price *same_hash;
    uint16_t context;
    uint8_t length_class, roaming;
    uint8_t timings; /* how often its speed has been measured, up to a few */
    uint8_t sight;   /* of the last window that it learnt from */
    bool is_settled : 1, is_tried : 1;
    bool is_awaited : 1;         /* windows open and stay open for it, however small its share */
    bool is_proven : 1;          /* a second window has seen it */
    int64_t ratio[PRICED_KINDS]; /* in units of 2^-RATIO_SHIFT */
    int64_t charged_bytes;       /* at these ratios since a regular window saw it */
    int64_t used_bytes,
        asked_bytes; /* since one last contradicted it; and when it was last looked at */

    /* What is to be charged for again at the next ratios, and its part of the window's
     * `wanted_bytes`. */
    int64_t guessed_bytes, unseen_bytes, guessed[PRICED_KINDS];
    int64_t wanted_bytes;
    uint32_t wanted_since;

    int64_t speed;          /* ticks for 1024 instructions, to tell what probes add */
    int64_t evidence;       /* the bytes on which the ratios rest */
    struct trial trials[2]; /* in this window, while warming and while measuring */
    struct price *next_tried;
};

/* What one of a trace's two copies did since it was last priced. */
struct use {
    int64_t bytes, instructions, ticks;
};

struct trace_traffic {
    struct use plain, instrumented;
    int64_t departures; /* times that control left it, rather than looping */
    uint32_t moved[TRAFFIC_KINDS];
    uint32_t reports, probes_per_1024;
    bool is_used;
    struct trace_traffic *next_used;

    struct price *ring, *last_settled;
    int64_t looped_bytes; /* since the last departure */
    struct use timed;     /* without probes, towards the next measurement of its speed */
    int64_t last_speed;
    /* Not yet in the code record: what its latest uses moved, and revisions of earlier ones. */
    int64_t unpublished[PRICED_KINDS], revised[PRICED_KINDS];
};

struct price_list {
    struct pool pool;

    struct price *buckets[PRICE_BUCKETS];
};

static inline int64_t mproof_at_ratio(int64_t bytes, int64_t ratio)
{
    return (int64_t)((__int128)bytes * ratio >> RATIO_SHIFT);
}

void mproof_trial_add(struct trial *sum, const struct trial *more);

/* The one for the trace's latest use. When the list is full, the nearest; NULL if it has none. */
struct price *mproof_price_choose(struct price_list *list, struct trace_traffic *trace,
                                  enum roaming_class roaming);

/* Whether no window has seen its trace on a loop of this length in this context. */
bool mproof_price_is_novel(const struct price *price);

/* The same trace's best stand-in for a price that is not settled; NULL if there is none. */
const struct price *mproof_price_nearest_settled(const struct price *price);

/* Learns from the trials, and clears them. */
void mproof_price_settle(struct price *price, const struct window *window, enum sight sight);

void mproof_price_forget_all(struct price_list *list);

#endif
