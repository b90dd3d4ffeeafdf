/*
 * A thread's run of polls that find nothing. Reading the clock is most of what mproof adds to one,
 * so where they follow each other rapidly only some are timed. Those tell how much of the time
 * between the polls is work, and how much only the way out of one wrapper and into the next.
 */
#ifndef MPROOF_POLLS_H
#define MPROOF_POLLS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/ticks.h"

struct mproof_polls {
    int skips;             /* how many more may go untimed */
    int untimed;           /* that have found nothing since `ended_ticks` */
    int64_t ended_ticks;   /* when the last timed one returned; 0 outside a run */
    int rapid;             /* timed ones in a row */
    int64_t gaps, lengths; /* running means, in parts of a tick */
    int64_t period; /* a little more than the least that untimed ones have lately taken, likewise */
    int64_t wary_until_ticks;
    uint64_t draws;
    bool is_sampling;
    bool in_order; /* how the clock is read in this run */
    struct mproof_usage {
        int64_t ticks, cpu_ns, sleeps;
    } usage; /* the thread's, at some recent poll */
};

/* What this machine's clocks and wrappers are like, in ticks. */
struct mproof_poll_costs {
    int64_t ticks_per_us;
    int64_t idle_gap; /* as measured between the polls of a loop that does nothing else */
};

/* A processor runs so far ahead that brief work would seem to be part of the next poll. */
static inline int64_t mproof_polls_read_clock(const struct mproof_polls *polls)
{
    return polls->rapid && polls->in_order ? mproof_ticks_in_order() : mproof_ticks();
}

/* A timed poll has found nothing. With a large transfer under way, the next might take long. */
void mproof_polls_note(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                       int64_t entered_ticks, int64_t left_ticks, int64_t pending_bytes);

/* Ends the run for now. Returns how much of the time since `ended_ticks` was not work. */
int64_t mproof_polls_settle(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                            int64_t now_ticks);

/* When an untimed poll that found something began, at a guess. */
int64_t mproof_polls_guess_entry(const struct mproof_polls *polls,
                                 const struct mproof_poll_costs *costs, int64_t left_ticks);

#endif
