/* Counts and times a thread's stays inside MPI, and tells waiting from transfer. */
#ifndef MPROOF_VISITS_H
#define MPROOF_VISITS_H

#include "wrapper/rank/overlap.h"
#include "wrapper/rank/polls.h"
#include "wrapper/rank/sites.h"

extern MPROOF_THREAD_LOCAL struct mproof_visit {
    const struct mproof_site *site; /* NULL outside MPI */
    int64_t entered_ticks;          /* 0 in a poll that is not timed */
    const struct mproof_site *polled;
    struct mproof_polls polls;
} mproof_visit;

enum mproof_waiting {
    MPROOF_WAITS_NEVER,
    MPROOF_WAITS_THROUGHOUT, /* a poll that found nothing */
    MPROOF_WAITS_BEYOND_TRANSFER,
};

/* On the thread that started MPI. `emulated` says that the software engine runs the program. */
void mproof_visits_start(bool emulated);

void mproof_visits_admit(void);
void mproof_visits_settle_polls(int64_t now_ticks);

MPROOF_INLINE void mproof_visit_enter_at(int64_t ticks)
{
    if (mproof_visit.polls.ended_ticks)
        mproof_visits_settle_polls(ticks);
    mproof_visit.site->row->entered_ticks = mproof_visit.entered_ticks = ticks;
    mproof_lane_move_clock(ticks, 1);
    mproof_overlap_watch(ticks);
}

MPROOF_INLINE const struct mproof_site *mproof_visit_begin(uintptr_t pc, unsigned function,
                                                           const char *name, bool is_poll)
{
    if (!mproof_lane)
        mproof_visits_admit();
    const struct mproof_site *site =
        mproof_recording.paused ? &mproof_no_site : mproof_sites_find(pc, function, name);
    mproof_visit.site = site;
    mproof_visit.entered_ticks = 0;
    if (!is_poll || !mproof_visit.polls.skips)
        mproof_visit_enter_at(mproof_polls_read_clock(&mproof_visit.polls));
    MPROOF_SITE_ADD(site, inside, 1);
    return site;
}

/*
 * Counts a call that returned at `left_ticks`. `volume` is the bytes whose transfer it may have sat
 * through; for a poll that found nothing, those that are under way.
 */
void mproof_visit_end(int64_t left_ticks, int64_t bytes, int64_t volume,
                      enum mproof_waiting waiting);

/* Instead of that, for a poll that was not timed and found nothing. */
MPROOF_INLINE void mproof_visit_end_untimed(void)
{
    const struct mproof_site *site = mproof_visit.site;
    MPROOF_SITE_ADD(site, inside, -1);
    MPROOF_SITE_ADD(site, sizes[0], 1);
    mproof_visit.polls.skips--;
    mproof_visit.polls.untimed++;
    mproof_visit.site = NULL;
}

/* For a call that never returned, and that was left at some unknown time. */
void mproof_visit_abandon(void);

/* Brings this thread's time in MPI up to date, before a phase begins or ends. */
static inline void mproof_visits_settle(void)
{
    if (mproof_visit.polls.ended_ticks && !mproof_visit.site && mproof_recording.running)
        mproof_visits_settle_polls(mproof_ticks());
}

#endif
