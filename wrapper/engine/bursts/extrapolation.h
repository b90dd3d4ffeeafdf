/*
 * Estimates the work of intervals that ran natively from others of their kind that were counted.
 *
 * An interval is a thread's stretch between two boundaries, such as MPI calls. Its kind is the pair
 * of sites at which it begins and ends. A sample is a few counted intervals of one kind in a row,
 * and a gap is the native ones between two samples. Each half of a gap gets the mean of the sample
 * beside it, so work that repeats comes out exact, and a steady drift nearly so.
 *
 * One site may serve work of many sizes, such as the levels of a multigrid cycle. Its messages then
 * differ too, so where its work is uneven, its kinds are also told apart by the last one's size.
 *
 * The differences between samples give each site an error, and the error decides how often the
 * site is counted. An interval's time is too noisy for an estimate of its work. It serves to notice
 * that the interval was unlike its kind, and to tell how much the engine delayed counted ones.
 * All arithmetic is in integers, since floating point would raise the application's flags.
 * Nothing here looks at a clock or at the thread.
 */
#pragma once

#include "wrapper/engine/bursts/block_counts.h"

enum {
    /* A site at level L is counted for 2^L parts of the time in 2^ALWAYS_LEVEL. */
    ALWAYS_LEVEL = 7,
    FIRST_COUNTED = 4, /* intervals from a new site, and a gap is at most one in so many of all */
    BRIEF_AFTER = 64,  /* intervals, since the first ones wake all their exits */
    SHORTEST_NOTABLE_US = 20,
    NOTABLE_SHARE = 8192, /* one part in so many of the thread's time so far */
};

/* All zeros is a site from which no interval has begun. */
struct site {
    int64_t intervals;
    int64_t native_left; /* before one has to be counted */
    int64_t due;         /* the interval at which a rare kind that lacks samples should recur */
    int8_t level;
    bool spans_phases; /* so only counting can tell which of them its work is in */
    bool is_brief;     /* taking an interval's counts takes much longer than running it */
    bool hides_spikes; /* among a kind's other intervals, so no sample can stand in for counting */
    bool tells_sizes;  /* its kinds have a size class */
    bool sizes_vary;   /* as far as has been looked */
    uint8_t last_size_class;
    uint16_t kind_count;
    struct kind *kinds; /* the latest first */

    int64_t flops, ticks;
    int64_t counted_ticks, upkeep_ticks; /* in its counted intervals, and on taking their counts */
    int64_t delay_ticks;                 /* by which they were slower than native ones */
    int64_t first_instructions;          /* of its first interval, which belongs to no kind */
    int64_t peak_flops_per_us;           /* of its counted intervals */
    __int128 variance;                   /* of the FLOPs of closed gaps */
    int64_t bias;                        /* by which they may be too low, or if negative too high */
    int64_t stated_error;
    /* Past errors cannot be counted away, so the level goes by those of late. */
    __int128 recent_variance;
    int64_t recent_bias, fades_at; /* the latter in intervals */
};

struct kind {
    const struct site *end;
    struct kind *next;
    int64_t gap;          /* native intervals since its last sample, with those not yet paid for */
    int64_t unpaid_ticks; /* of those that are not */
    int64_t usual_ticks;  /* of a native interval, or until there is one of a counted */
    int64_t open_intervals; /* in the sample that is being taken */
    struct kind *next_unpaid;
    uint8_t size_class; /* 0 for any */
    bool is_unpaid, has_run_natively;
    bool gap_was_unchanged; /* whatever the next sample shows, since it began with the change */

    struct site *start;
    int64_t counted, last_seen; /* the latter in the site's intervals */
    int64_t untimed;            /* like ones that were counted before any had run natively */
    int64_t paid_gap;
    int64_t open_ticks, moved; /* `moved` intervals of the gap go to the open sample */
    struct kind *lender;       /* stands in for it until it has a sample */
    int64_t borrowed_weight;
    struct kind *spikes;
    int64_t last_long, last_long_ticks; /* the latest native one that took unusually long */
    int64_t doubted_gap;                /* the gap just after the latest unusual one */
    bool has_spikes;                    /* one has been seen to do twice its usual FLOPs */

    int64_t samples, sample_intervals, paid_weight;
    __int128 spread; /* the sum of what pairs of samples say of one interval's variance */
    int64_t dram_error;
    mproof_metric_set metrics; /* whose mean has ever been other than 0 */
    int64_t open_sums[MPROOF_METRIC_COUNT];
    int64_t means[MPROOF_METRIC_COUNT]; /* of the last sample, in fixed point */
    struct block_counts blocks;
};

struct extrapolation {
    int64_t *counts; /* by metric: where estimates are added */
    struct block_store *store;
    int64_t ticks_per_us, notable_ticks;
    int64_t flops, ticks;                    /* of all intervals */
    int64_t cost_ticks;                      /* all sites' delay and upkeep */
    int64_t native_ticks, native_dram_bytes; /* since the caller last cleared them */
    struct kind *unpaid;
    struct kind *advanced; /* paid for in part, for the interval that is running */
    int64_t advanced_weight;
};

static inline bool mproof_site_needs_counting(const struct site *site, int level_counted_now)
{
    return site->native_left <= 0 || site->level >= level_counted_now || site->spans_phases;
}

/* Four for each power of two, and never 0. */
static inline uint8_t mproof_size_class(uint64_t bytes)
{
    int shift = 61 - __builtin_clzll(bytes | 4);
    return (uint8_t)(4 * shift + (bytes >> shift) + 1);
}

/* `message_bytes` is the size of the last message. NULL if there is no room for a new kind. */
struct kind *mproof_kind_find(struct extrapolation *all, struct site *start, const struct site *end,
                              int64_t message_bytes);

/*
 * Work with spikes is counted in full. Where that is too dear, the spikes must be a kind of their
 * own, told by their time, or a sample's mean would hang on whether it met one.
 * These return that or `kind`, for a counted interval's work and for a native one's time on a core.
 */
struct kind *mproof_kind_of_counted(struct extrapolation *all, struct kind *kind,
                                    const int64_t *work);
struct kind *mproof_kind_of_native(const struct extrapolation *all, struct kind *kind,
                                   int64_t ran_ticks);

/* Whether a native interval took so much more or less time that its work may differ too. */
static inline bool mproof_kind_is_unlike(const struct extrapolation *all, const struct kind *kind,
                                         int64_t ticks)
{
    return ticks > 2 * kind->usual_ticks + all->notable_ticks ||
           2 * ticks + all->notable_ticks < kind->usual_ticks;
}

/* Whether the time alone will do, without asking the kernel how much of it the thread had a core.
 */
static inline bool mproof_kind_is_on_time(const struct extrapolation *all, const struct kind *kind,
                                          int64_t ticks)
{
    return 4 * ticks <= 5 * kind->usual_ticks + all->notable_ticks &&
           !mproof_kind_is_unlike(all, kind, ticks);
}

static inline void mproof_kind_add_native(struct kind *kind, int64_t ticks, int64_t telling_ticks)
{
    kind->gap++;
    kind->unpaid_ticks += ticks;
    kind->usual_ticks +=
        (MPROOF_MIN(telling_ticks, 2 * kind->usual_ticks + 8) - kind->usual_ticks) / 8;
}

/* The link to such a kind in the site's list, or the one that ends the list. */
static inline struct kind **mproof_site_link_to(struct site *start, const struct site *end,
                                                uint8_t size_class)
{
    struct kind **link = &start->kinds;
    while (*link && ((*link)->end != end || (*link)->size_class != size_class))
        link = &(*link)->next;
    return link;
}

/* Notes a native interval if that takes only a few additions; else returns false. */
static inline bool mproof_extrapolate_quickly(const struct extrapolation *all, struct site *start,
                                              const struct site *end, int64_t message_bytes,
                                              int64_t ticks)
{
    struct kind *kind =
        *mproof_site_link_to(start, end, start->tells_sizes ? mproof_size_class(message_bytes) : 0);
    /* The error is looked at each time a gap has doubled. */
    if (!kind || !kind->is_unpaid || !(kind->gap & (kind->gap + 1)) ||
        !mproof_kind_is_on_time(all, kind, ticks))
        return false;
    mproof_kind_add_native(kind, ticks, ticks);
    start->native_left--;
    return true;
}

/*
 * A native interval took `ticks`, and had a core for `ran_ticks` of them. If it is the kind's
 * first, this returns the time by which the engine has delayed those before it.
 */
int64_t mproof_extrapolate_native(struct extrapolation *all, struct kind *kind, int64_t ticks,
                                  int64_t ran_ticks);

/* The first interval from a site is no sample: it often sets things up, and most are the last. */
void mproof_extrapolate_first(struct extrapolation *all, struct site *site, const int64_t *work,
                              int64_t ticks);

/*
 * A counted interval did `work`, by metric. Returns the time by which the engine delayed it, as far
 * as native ones tell. The caller then adds its blocks to the kind's.
 */
int64_t mproof_extrapolate_counted(struct extrapolation *all, struct kind *kind,
                                   const int64_t *work, int64_t ticks);

/* Taking the counts of an interval from `site` took so long. */
static inline void mproof_extrapolation_add_upkeep(struct extrapolation *all, struct site *site,
                                                   int64_t ticks)
{
    site->upkeep_ticks += ticks;
    site->is_brief = site->intervals > BRIEF_AFTER && site->upkeep_ticks > 2 * site->counted_ticks;
    all->cost_ticks += ticks;
}

/* An interval that began natively, and was taken back into the engine. */
struct partly_counted {
    int64_t native_ticks, counted_ticks;
    const int64_t *work; /* of the counted part */
    struct block_counts *blocks;
};
void mproof_extrapolate_partly_counted(struct extrapolation *all, struct kind *kind,
                                       const struct partly_counted *interval);

/* Whether an interval that has run natively for so long has outlasted all that are known there. */
bool mproof_site_is_outlasted(const struct extrapolation *all, const struct site *site,
                              int64_t ran_ticks);

/* Pays for a running interval as far as it has come, so that counts grow steadily. 0 undoes it. */
void mproof_extrapolation_advance(struct extrapolation *all, const struct site *start,
                                  int64_t ran_ticks);

/* Adds all native intervals so far to the counts. */
void mproof_extrapolation_pay(struct extrapolation *all);
