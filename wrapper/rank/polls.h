/*
 * A thread's run of polls that find nothing. Reading the clock is most of what mproof adds to a
 * poll, so where they follow each other rapidly only a sample is timed. The gaps in the sample tell
 * how much of the loop is work.
 *
 * A gap is work only as far as it is longer than that of a loop which does nothing else. The time
 * of mproof's own bookkeeping varies by more than such a poll lasts, for instance with where the
 * stack lies. So it must stay out of the gaps: the clock is read first on the way into a poll, and
 * last on the way out.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/ticks.h"

struct mproof_polls {
    int skips;            /* how many more polls may go untimed */
    int untimed;          /* how many have, since `ended_ticks` */
    int rapid;            /* how many were timed since the last slow poll, long gap or other call */
    bool in_order;        /* whether the clock is read with mproof_ticks_in_order */
    bool is_sampling;     /* false while all polls are timed */
    int64_t ended_ticks;  /* when the last timed poll returned; 0 outside a run */
    int64_t length_ticks; /* how long it took, until that is accounted for */
    int64_t review_ticks; /* a poll that returns after this needs mproof_polls_review */

    /* These three are in 256ths of a tick. */
    int64_t gaps, lengths; /* running means of the timed polls */
    int64_t period;        /* a little more than the least that an untimed poll and its gap take */

    int64_t recent_ticks, recent_work_ticks; /* the loop's last millisecond or two on its core */
    int64_t time_all_until_ticks;
    uint64_t draws; /* of random numbers */
    struct mproof_usage {
        int64_t ticks, cpu_ns, sleeps;
    } usage; /* the thread's, at some recent poll */
};

/* What this machine's clocks and wrappers are like, in ticks. */
struct mproof_poll_costs {
    int64_t ticks_per_us;
    int64_t idle_gap; /* the longest gap of a loop that only polls */
};

/* A processor runs so far ahead that brief work would seem to be part of the next poll. */
static inline int64_t mproof_polls_read_clock(const struct mproof_polls *polls)
{
    return polls->rapid && polls->in_order ? mproof_ticks_in_order() : mproof_ticks();
}

/*
 * A timed poll has found nothing: decides whether to time the next ones, before the clock is read.
 * With many bytes under way, any of them might take long.
 */
void mproof_polls_plan(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                       int64_t entered_ticks, int64_t pending_bytes);

/*
 * The rare bookkeeping after the clock is read, once `ended_ticks` and `length_ticks` are set.
 * Returns how much of the poll's time is work, because the loop had lost its core.
 */
int64_t mproof_polls_review(struct mproof_polls *polls, const struct mproof_poll_costs *costs);

/* Ends the run for now. Returns how much of the time since `ended_ticks` was waiting. */
int64_t mproof_polls_settle(struct mproof_polls *polls, const struct mproof_poll_costs *costs,
                            int64_t now_ticks);

/* When an untimed poll that found something began, at a guess. */
int64_t mproof_polls_guess_entry(const struct mproof_polls *polls,
                                 const struct mproof_poll_costs *costs, int64_t left_ticks);
