/*
 * The MPI state of each thread: its own clock of its time in MPI, and a slot number under which it
 * has its own rows of call sites. So it needs no atomic instructions, which would double what a
 * call costs.
 *
 * What the threads must share is updated without them too, until a second thread calls MPI. That
 * one sets mproof_recording.concurrent, and waits until the main thread has finished its update.
 */
#pragma once

#include "wrapper/recording.h"

enum {
    MPROOF_MAIN_SLOT, /* of the thread that started MPI */
    MPROOF_THREAD_SLOTS = 256,
    MPROOF_SHARED_SLOT = MPROOF_THREAD_SLOTS, /* shared by all threads that find no free slot */
};

struct mproof_mpi_state {
    _Atomic uint64_t *clock; /* like the record's mpi_clock, which it is for the main thread */
    _Atomic uint64_t own_clock;
    _Atomic int32_t tid; /* 0 while the slot is free */
    uint32_t slot;
    _Atomic bool updating;
} __attribute__((aligned(64)));

extern struct mproof_mpi_state mproof_mpi_states[MPROOF_THREAD_SLOTS];
extern _Atomic int mproof_mpi_state_count; /* of slots that have ever been used */

/* NULL before this thread's first call. */
extern MPROOF_THREAD_LOCAL struct mproof_mpi_state *mproof_mpi_state;

/* Gives this thread a slot, if it has none. The first to ask is the main thread. */
void mproof_mpi_state_acquire(void);
void mproof_mpi_state_release(void);

/* These bracket all that depends on mproof_recording.concurrent. Nothing between them may block. */
static inline void mproof_mpi_state_begin_update(void)
{
    atomic_store_explicit(&mproof_mpi_state->updating, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void mproof_mpi_state_end_update(void)
{
    atomic_store_explicit(&mproof_mpi_state->updating, false, memory_order_release);
}

/* For a figure that all threads share. */
#define MPROOF_ADD(figure, amount)                                                               \
    (mproof_recording.concurrent ? (void)__atomic_fetch_add(&(figure), amount, __ATOMIC_RELAXED) \
                                 : (void)((figure) += (amount)))

void mproof_mpi_state_move_others_clock(int64_t now_ticks, int step);

/* This thread goes into MPI (1) or comes out (-1). */
static inline void mproof_mpi_state_move_clock(int64_t now_ticks, int step)
{
    const struct mproof_mpi_state *state = mproof_mpi_state;
    uint64_t change = step * (1 - ((uint64_t)now_ticks << MPROOF_MPI_CLOCK_SHIFT));
    atomic_store_explicit(state->clock,
                          atomic_load_explicit(state->clock, memory_order_relaxed) + change,
                          memory_order_relaxed);
    if (mproof_recording.concurrent)
        mproof_mpi_state_move_others_clock(now_ticks, step);
}
