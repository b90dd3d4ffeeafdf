/* Counts and times a thread's MPI calls, and tells waiting from transfer. */
#pragma once

#include "wrapper/rank/polls.h"
#include "wrapper/rank/sites.h"

/* The call that this thread is in, and its polls. */
extern MPROOF_THREAD_LOCAL struct mproof_timing {
    struct mproof_site *site;   /* NULL outside MPI */
    int64_t entered_ticks;      /* 0 in a poll that is not timed */
    struct mproof_site *polled; /* of the last timed poll that found nothing */
    int64_t polling_ticks;      /* the waiting in the run of polls so far */
    struct mproof_polls polls;
} mproof_timing;

enum {
    MPROOF_SIZE_CLASSES = 80
};

enum mproof_waiting {
    MPROOF_WAITS_NEVER,
    MPROOF_WAITS_THROUGHOUT,
    MPROOF_WAITS_BEYOND_TRANSFER,
};

/* On the thread that started MPI. */
void mproof_timing_start(void);

/* Before a thread's first call. */
void mproof_timing_add_thread(void);

/* Enters waiting that has ended at `now_ticks` outside any call, as if it had been a call. */
void mproof_timing_add_wait(const struct mproof_site *site, int64_t now_ticks, int64_t ticks);

/* Enters the time since the last timed poll. There must be one: `polls.ended_ticks` is not 0. */
void mproof_timing_settle_polls(int64_t now_ticks, bool polls_again);

MPROOF_INLINE void mproof_timing_enter_at(int64_t ticks, bool is_poll)
{
    if (mproof_timing.polls.ended_ticks)
        mproof_timing_settle_polls(ticks, is_poll);
    mproof_timing.site->row->entered_ticks = mproof_timing.entered_ticks = ticks;
    mproof_mpi_state_move_clock(ticks, 1);
}

MPROOF_INLINE const struct mproof_site *mproof_timing_begin(uintptr_t pc, unsigned function,
                                                            const char *name, bool is_poll)
{
    if (!mproof_mpi_state)
        mproof_timing_add_thread();
    struct mproof_site *site =
        mproof_recording.paused ? &mproof_no_site : mproof_sites_find(pc, function, name);
    mproof_timing.site = site;
    mproof_timing.entered_ticks = 0;
    if (!is_poll)
        mproof_timing_enter_at(mproof_thread_gate_ticks ? mproof_thread_gate_ticks : mproof_ticks(),
                               false);
    else if (!mproof_timing.polls.skips)
        mproof_timing_enter_at(mproof_ticks(), true);
    MPROOF_SITE_ADD(site, inside, 1);
    return site;
}

/* When the thread came to its call, if the polls that led up to it are taken as part of it. */
MPROOF_INLINE int64_t mproof_timing_arrival(void)
{
    return mproof_timing.entered_ticks - mproof_timing.polling_ticks;
}

MPROOF_INLINE void mproof_timing_add_waiting(const struct mproof_site *site, int64_t ticks)
{
    MPROOF_SITE_ADD(site, wait_ticks, ticks);
    if (mproof_mpi_state->slot == MPROOF_MAIN_SLOT)
        mproof_record->wait_ticks += ticks;
    else
        __atomic_fetch_add(&mproof_record->others_wait_ticks, ticks, __ATOMIC_RELAXED);
}

/* Four classes to each doubling, from 4 KiB up; below that, size hardly matters. */
MPROOF_INLINE int mproof_size_class(int64_t bytes)
{
    int bits = mproof_bit_length(bytes);
    if (bits <= 12)
        return bits / 4;
    int class = 4 * (bits - 12) + (int)(bytes >> (bits - 3) & 3);
    return class < MPROOF_SIZE_CLASSES ? class : MPROOF_SIZE_CLASSES - 1;
}

extern _Atomic int64_t mproof_shortest_calls[MPROOF_FUNCTIONS][MPROOF_SIZE_CLASSES];
int64_t mproof_timing_find_shortest(_Atomic int64_t *shortest, int64_t volume, int64_t ticks);

/*
 * The shortest call of a kind and size is the guess at its transfer. A rank that is always early
 * never sees a short one, which is why the guess starts from an upper bound. Where the other ranks'
 * side is known, profile/arrivals.c corrects it.
 */
MPROOF_INLINE int64_t mproof_timing_guess_transfer(unsigned function, int64_t volume, int64_t ticks)
{
    _Atomic int64_t *shortest = &mproof_shortest_calls[function][mproof_size_class(volume)];
    int64_t known = atomic_load_explicit(shortest, memory_order_relaxed);
    return known && known <= ticks ? known : mproof_timing_find_shortest(shortest, volume, ticks);
}

/*
 * Counts a call that returned at `left_ticks`. `volume` is the bytes whose transfer it may have sat
 * through. Returns how much of its time is guessed to be transfer.
 */
MPROOF_INLINE int64_t mproof_timing_end(int64_t left_ticks, int64_t bytes, int64_t volume,
                                        enum mproof_waiting waiting)
{
    struct mproof_timing *timing = &mproof_timing;
    const struct mproof_site site = {.row = timing->site->row, .slot = timing->site->slot};
    int64_t ticks = left_ticks - timing->entered_ticks, transfer = ticks;
    if (waiting == MPROOF_WAITS_THROUGHOUT)
        transfer = 0;
    else if (waiting == MPROOF_WAITS_BEYOND_TRANSFER)
        transfer = mproof_timing_guess_transfer(timing->site->function, volume, ticks);
    mproof_mpi_state_move_clock(left_ticks, -1);
    MPROOF_SITE_ADD(&site, inside, -1);
    MPROOF_SITE_ADD(&site, sizes[mproof_size_bin(bytes)], 1);
    MPROOF_SITE_ADD(&site, ticks, ticks);
    MPROOF_SITE_ADD(&site, bytes, bytes);
    if (waiting != MPROOF_WAITS_NEVER)
        mproof_timing_add_waiting(&site, ticks - transfer);
    timing->polls.streak = 0;
    timing->polling_ticks = 0;
    timing->site = NULL;
    return transfer;
}

MPROOF_INLINE void mproof_timing_count_empty_poll(void)
{
    const struct mproof_site *site = mproof_timing.site;
    MPROOF_SITE_ADD(site, inside, -1);
    MPROOF_SITE_ADD(site, sizes[0], 1);
    mproof_timing.site = NULL;
}

/*
 * These two end a poll that found nothing: the first if `entered_ticks` is set. While a large
 * transfer is under way any poll may take long, so all are timed.
 */
void mproof_timing_end_timed_poll(bool has_large_transfer);

MPROOF_INLINE void mproof_timing_end_untimed_poll(void)
{
    mproof_timing_count_empty_poll();
    mproof_timing.polls.skips--;
}

/* For a call that never returned, and that was left at some unknown time. */
void mproof_timing_abandon(void);

/* Brings this thread's time in MPI up to date, before a phase begins or ends. */
static inline void mproof_timing_settle(void)
{
    if (mproof_timing.polls.ended_ticks && !mproof_timing.site && mproof_recording.running)
        mproof_timing_settle_polls(mproof_ticks(), false);
}
