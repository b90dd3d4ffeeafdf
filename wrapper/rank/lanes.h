/*
 * Each thread that calls MPI has a lane: its own clock of the time there, and its own rows of call
 * sites. Atomic instructions would double what a call costs, and so it needs none for those.
 *
 * What the threads must share is updated plainly too, until a second thread turns up. That sets
 * mproof_recording.concurrent, and waits for the main one to finish any update that it has begun.
 */
#ifndef MPROOF_LANES_H
#define MPROOF_LANES_H

#include "wrapper/recording.h"

enum {
    MPROOF_MAIN_LANE, /* of the thread that started MPI */
    MPROOF_LANES = 256,
    MPROOF_SHARED_LANE = MPROOF_LANES, /* the number of all that find no other */
};

struct mproof_lane {
    _Atomic uint64_t *clock; /* like the record's mpi_clock, which it is in the main lane */
    _Atomic uint64_t own_clock;
    _Atomic int32_t tid; /* 0 while the lane is free */
    uint32_t number;
    _Atomic bool updating;
} __attribute__((aligned(64)));

extern struct mproof_lane mproof_lanes[MPROOF_LANES];
extern _Atomic int mproof_lane_count; /* that have ever been used */

/* NULL before this thread's first call. */
extern MPROOF_THREAD_LOCAL struct mproof_lane *mproof_lane;

/* Gives this thread a lane, if it has none; the first is the main one. */
void mproof_lanes_join(void);
void mproof_lanes_quit(void);

/* These bracket all that depends on mproof_recording.concurrent. Nothing between them may block. */
static inline void mproof_lane_begin_update(void)
{
    atomic_store_explicit(&mproof_lane->updating, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void mproof_lane_end_update(void)
{
    atomic_store_explicit(&mproof_lane->updating, false, memory_order_release);
}

/* For a figure that all lanes share. */
#define MPROOF_ADD(figure, amount)                                                               \
    (mproof_recording.concurrent ? (void)__atomic_fetch_add(&(figure), amount, __ATOMIC_RELAXED) \
                                 : (void)((figure) += (amount)))

void mproof_lanes_move_others_clock(int64_t now_ticks, int step);

/* This thread goes into MPI (1) or comes out (-1). */
static inline void mproof_lane_move_clock(int64_t now_ticks, int step)
{
    const struct mproof_lane *lane = mproof_lane;
    uint64_t change = step * (1 - ((uint64_t)now_ticks << MPROOF_MPI_CLOCK_SHIFT));
    atomic_store_explicit(lane->clock,
                          atomic_load_explicit(lane->clock, memory_order_relaxed) + change,
                          memory_order_relaxed);
    if (mproof_recording.concurrent)
        mproof_lanes_move_others_clock(now_ticks, step);
}

#endif
