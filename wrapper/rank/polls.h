/*
 * A thread's run of polls that find nothing. The polls are waiting, and so is the time between
 * them, unless the thread works then.
 *
 * For a long gap the clocks tell: it is work as far as the thread did not sleep. A brief gap is
 * mostly the way from one wrapper to the next, which no clock can tell from work. There the samples
 * of the thread's CPU timer decide, by where they last found it. That also covers the polls in
 * between, so most of a rapid loop needs no clock at all.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the last sample saw in the brief gaps after the polls of one call site. */
enum mproof_gaps {
    MPROOF_GAPS_UNSEEN,
    MPROOF_GAPS_BUSY,
    MPROOF_GAPS_IDLE,
    MPROOF_GAPS_SPINNING, /* the program backs off on purpose, so long gaps are idle too */
};

struct mproof_polls {
    int skips;  /* how many more polls may go untimed */
    int streak; /* how many timed ones have followed each other after brief gaps */
    int64_t streak_began_ticks;
    int64_t ended_ticks; /* when the last timed poll returned; 0 outside a run */
    int64_t brief_ticks; /* how much of the time since then is left to the samples */
    int64_t gap_ticks;   /* the last gap between timed polls that was too short for a sleep */
    /* When a sample last found the thread in a gap, idle or busy. The timer's handler sets these.
     */
    volatile int64_t seen_idle_ticks, seen_busy_ticks;
    volatile bool was_spinning; /* at `seen_idle_ticks` */
    struct mproof_usage {
        int64_t ticks, cpu_ns, sleeps, blocks_moved;
    } usage; /* the thread's, shortly before `ended_ticks` */
};

/* A timed poll has found nothing. The next ones may go untimed only if `may_skip`. */
void mproof_polls_open(struct mproof_polls *polls, int64_t now_ticks, bool may_skip);

/* What the samples of the gap that ends now say about brief gaps; MPROOF_GAPS_UNSEEN if nothing. */
enum mproof_gaps mproof_polls_seen(const struct mproof_polls *polls, int64_t now_ticks);

/*
 * Ends the gap, and returns how much of it was waiting. Sleep is that only if `may_sleep`: the
 * thread has come back to poll again, and has not been waiting for its own process.
 */
int64_t mproof_polls_close(struct mproof_polls *polls, int64_t now_ticks, enum mproof_gaps seen,
                           bool may_sleep);
