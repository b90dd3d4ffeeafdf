/* The summary of a job in words, and the figures of a dot, for the terminal and the page alike. */
#pragma once

#include "common/text.h"
#include "merge/results.h"

/* Each is one ASCII clause with no full stop, or NULL if there is nothing to say. */
struct mproof_summary {
    const char *run;      /* how long, on how many ranks, nodes and cores */
    const char *verdict;  /* a few words, with a capital, on what most limits the job; never NULL */
    const char *headline; /* the largest loss of time */
    const char *time;     /* the shares of the time split */
    const char *speed;    /* the rate, and its shares of its roof and of the CPU's widest peak */
    const char *peak;     /* the latter share alone */
    const char *work;     /* the FLOPs and their time */
    const char *masks;    /* how many of those are on lanes that are off */
    const char *roof;     /* how close the nearest roof is while the job computes */
    const char *limiter;  /* why that roof says little; it continues `roof` */
    const char *memory;   /* DRAM traffic and intensity */
    const char *footprint; /* peak memory and page faults */
    const char *threads, *io, *energy;
    const char *no_advice;     /* in place of the findings, if there are none */
    const char *efficiency;    /* and its two factors */
    const char *imbalance;     /* the busiest rank against the mean */
    const char *communication; /* the two factors of its efficiency */
    const char *awaited;       /* the rank that the others wait for most */
    const char *node_balance, *phase_balance, *thread_balance;
    const char *sources;                    /* of FLOPs and bytes, by their names in the JSON */
    const char *flops_method, *dram_method; /* the same, spelt out */
    const char *slowdown;                   /* that the engine makes rates too low */
    const char *overhead;                   /* the part of mproof's time that is left out */
};

struct mproof_summary mproof_summarise(const struct mproof_analysis *analysis);

/* For summary.c: adds the sentences on time and resources. A large loss replaces the verdict. */
void mproof_summarise_time(const struct mproof_analysis *analysis, struct mproof_summary *says);

enum {
    MPROOF_SPLIT_PARTS = 7
};

struct mproof_split_part {
    const char *label;
    double seconds, share;
};

/* Computing, MPI, file I/O, the kernel, blocked, waiting for a core, and the device. */
void mproof_split_parts(const struct mproof_time_split *split,
                        struct mproof_split_part parts[MPROOF_SPLIT_PARTS]);

/* As in "file I/O". */
const char *mproof_time_kind_words(enum mproof_time_kind kind);

/* Whether so little reaches DRAM that its intensity means nothing. */
bool mproof_stays_in_cache(const struct mproof_dot *dot);

/* Whether an error, as a share of its figure, would show in three digits. An unknown one may. */
static inline bool mproof_error_matters(double share)
{
    return !(share < 0.005);
}

/* Whether the FLOPs are extrapolated, with an error that matters. */
bool mproof_flops_are_rough(const struct mproof_dot *dot);

/* Whether the FLOP rate is an estimate: for that reason, or because counting slowed the work. */
static inline bool mproof_rate_is_rough(const struct mproof_dot *dot)
{
    return mproof_flops_are_rough(dot) || (dot->rate_estimated && dot->flops != 0);
}

/* The error of the DRAM intensity as a share of it; unknown if only a bound can be given. */
double mproof_intensity_uncertainty(const struct mproof_dot *dot);

/* A figure with ~ before it if it is an estimate. */
struct mproof_figure mproof_marked(struct mproof_figure figure, bool estimated);

/* These are marked in that way. An intensity may also be "cached", or a bound such as ">150". */
struct mproof_figure mproof_marked_time(const struct mproof_dot *dot);
struct mproof_figure mproof_marked_gflops(const struct mproof_dot *dot);
struct mproof_figure mproof_marked_intensity(const struct mproof_dot *dot);

/* "memory", "compute", "L2 cache", or "-". */
const char *mproof_bound_word(const struct mproof_dot *dot);
