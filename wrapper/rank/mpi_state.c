/* Gives threads their slots, and keeps the common MPI clock of all but the main one. */
#include "wrapper/rank/mpi_state.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The main thread sets `updating` without a fence. After this long, the store is visible. */
    SETTLE_NS = 200000,
    /* The wait needs a bound, since a signal handler may have jumped out of the update. */
    PATIENCE_NS = 1000000000,
};

struct mproof_mpi_state mproof_mpi_states[MPROOF_THREAD_SLOTS];
_Atomic int mproof_mpi_state_count;
MPROOF_THREAD_LOCAL struct mproof_mpi_state *mproof_mpi_state;
/* For a thread that finds no free slot, and for the clock of one that has released its slot. */
static MPROOF_THREAD_LOCAL struct mproof_mpi_state unlisted;

static void become_concurrent(void)
{
    mproof_recording.concurrent = true;
    int64_t start_ns = mproof_clock_ns(CLOCK_MONOTONIC), waited_ns = 0;
    while (waited_ns < SETTLE_NS ||
           (mproof_mpi_states[MPROOF_MAIN_SLOT].updating && waited_ns < PATIENCE_NS)) {
        syscall(SYS_sched_yield);
        waited_ns = mproof_clock_ns(CLOCK_MONOTONIC) - start_ns;
    }
}

void mproof_mpi_state_acquire(void)
{
    static mproof_lock lock;
    if (mproof_mpi_state)
        return;

    mproof_lock_take(&lock);
    int slot = 0;
    while (slot < MPROOF_THREAD_SLOTS && mproof_mpi_states[slot].tid)
        slot++;
    if (slot != MPROOF_MAIN_SLOT && !mproof_recording.concurrent)
        become_concurrent();
    struct mproof_mpi_state *state =
        slot < MPROOF_THREAD_SLOTS ? &mproof_mpi_states[slot] : &unlisted;
    state->slot = slot;
    state->own_clock = unlisted.own_clock;
    state->clock = slot == MPROOF_MAIN_SLOT ? &mproof_record->mpi_clock : &state->own_clock;
    state->tid = (int32_t)syscall(SYS_gettid);
    if (slot == mproof_mpi_state_count && slot < MPROOF_THREAD_SLOTS)
        mproof_mpi_state_count++;
    mproof_lock_release(&lock);
    mproof_thread_mpi_clock = state->clock;
    mproof_mpi_state = state;
}

void mproof_mpi_state_release(void)
{
    unlisted.own_clock = *mproof_mpi_state->clock;
    mproof_thread_mpi_clock = &unlisted.own_clock;
    mproof_mpi_state->tid = 0;
    mproof_mpi_state = NULL;
}

static bool is_inside(const _Atomic uint64_t *clock)
{
    return atomic_load_explicit(clock, memory_order_relaxed) & MPROOF_MPI_CLOCK_THREADS;
}

/* False if the clock cannot count another thread. */
static bool move_shared(_Atomic uint64_t *clock, int64_t now_ticks, int step)
{
    uint64_t now = (uint64_t)now_ticks << MPROOF_MPI_CLOCK_SHIFT;
    uint64_t before = atomic_load_explicit(clock, memory_order_relaxed), after;
    do {
        uint64_t inside = before & MPROOF_MPI_CLOCK_THREADS;
        if (step > 0 && inside == MPROOF_MPI_CLOCK_THREADS)
            return false;
        after =
            step > 0 ? before + 1 - (inside == 0 ? now : 0) : before - 1 + (inside == 1 ? now : 0);
    } while (!atomic_compare_exchange_weak(clock, &before, after));
    return true;
}

void mproof_mpi_state_move_others_clock(int64_t now_ticks, int step)
{
    static MPROOF_THREAD_LOCAL bool on_clock;
    struct mproof_record *record = mproof_record;
    bool is_main = mproof_mpi_state->slot == MPROOF_MAIN_SLOT;
    if (!is_main && (step > 0 || on_clock))
        on_clock = move_shared(&record->others_clock, now_ticks, step);
    /* Of two calls that overlap, the later finds the other thread inside. */
    if (step > 0 && !mproof_recording.follows_main &&
        is_inside(is_main ? &record->others_clock : &record->mpi_clock)) {
        record->follows_main = true;
        mproof_recording.follows_main = true;
    }
}
