/* Counts and times a thread's MPI calls, and tells waiting from transfer. */
#pragma once

#include "wrapper/rank/overlap.h"
#include "wrapper/rank/polls.h"
#include "wrapper/rank/sites.h"

/* The call that this thread is in, and its polls. */
extern MPROOF_THREAD_LOCAL struct mproof_timing {
    const struct mproof_site *site;   /* NULL outside MPI */
    int64_t entered_ticks;            /* 0 in a poll that is not timed */
    const struct mproof_site *polled; /* of the last timed poll that found nothing */
    int64_t polling_ticks;            /* the waiting in polls since any other call */
    struct mproof_polls polls;
} mproof_timing;

enum mproof_waiting {
    MPROOF_WAITS_NEVER,
    MPROOF_WAITS_THROUGHOUT,
    MPROOF_WAITS_BEYOND_TRANSFER,
};

/* On the thread that started MPI. `emulated` says that the software engine runs the program. */
void mproof_timing_start(bool emulated);

/* Before a thread's first call. */
void mproof_timing_add_thread(void);

/* Enters the polls up to now in the record. There must be some: `polls.ended_ticks` is not 0. */
void mproof_timing_settle_polls(int64_t now_ticks);

MPROOF_INLINE void mproof_timing_enter_at(int64_t ticks)
{
    if (mproof_timing.polls.ended_ticks)
        mproof_timing_settle_polls(ticks);
    mproof_timing.site->row->entered_ticks = mproof_timing.entered_ticks = ticks;
    mproof_mpi_state_move_clock(ticks, 1);
    mproof_overlap_watch(ticks);
}

MPROOF_INLINE const struct mproof_site *mproof_timing_begin(uintptr_t pc, unsigned function,
                                                            const char *name, bool is_poll)
{
    if (!mproof_mpi_state)
        mproof_timing_add_thread();
    /* A poll reads the clock first, so that the search for its site is not taken for work. */
    bool is_timed = !is_poll || !mproof_timing.polls.skips;
    int64_t poll_ticks = is_poll && is_timed ? mproof_polls_read_clock(&mproof_timing.polls) : 0;
    const struct mproof_site *site =
        mproof_recording.paused ? &mproof_no_site : mproof_sites_find(pc, function, name);
    mproof_timing.site = site;
    mproof_timing.entered_ticks = 0;
    if (is_timed)
        mproof_timing_enter_at(is_poll ? poll_ticks
                               : mproof_thread_gate_ticks
                                   ? mproof_thread_gate_ticks
                                   : mproof_polls_read_clock(&mproof_timing.polls));
    MPROOF_SITE_ADD(site, inside, 1);
    return site;
}

/* For an untimed poll that has found something, and returned at `left_ticks`. */
void mproof_timing_enter_untimed(int64_t left_ticks);

/* When the thread came to its call, if the polls that led up to it are taken as part of it. */
MPROOF_INLINE int64_t mproof_timing_arrival(void)
{
    return mproof_timing.entered_ticks - mproof_timing.polling_ticks;
}

/*
 * Counts a call that returned at `left_ticks`. `volume` is the bytes whose transfer it may have sat
 * through. Returns how much of its time is guessed to be transfer.
 */
int64_t mproof_timing_end(int64_t left_ticks, int64_t bytes, int64_t volume,
                          enum mproof_waiting waiting);

MPROOF_INLINE void mproof_timing_count_empty_poll(void)
{
    const struct mproof_site *site = mproof_timing.site;
    MPROOF_SITE_ADD(site, inside, -1);
    MPROOF_SITE_ADD(site, sizes[0], 1);
    mproof_timing.site = NULL;
}

/* These two end a poll that found nothing: the first if `entered_ticks` is set. */
void mproof_timing_end_timed_poll(int64_t pending_bytes);

MPROOF_INLINE void mproof_timing_end_untimed_poll(void)
{
    mproof_timing_count_empty_poll();
    mproof_timing.polls.skips--;
    mproof_timing.polls.untimed++;
}

/* For a call that never returned, and that was left at some unknown time. */
void mproof_timing_abandon(void);

/* Brings this thread's time in MPI up to date, before a phase begins or ends. */
static inline void mproof_timing_settle(void)
{
    if (mproof_timing.polls.ended_ticks && !mproof_timing.site && mproof_recording.running)
        mproof_timing_settle_polls(mproof_ticks());
}
