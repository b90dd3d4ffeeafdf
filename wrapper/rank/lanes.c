/* Admits threads that call MPI, and keeps the clock of all but the main one. */
#include "wrapper/rank/lanes.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The main thread uses no fence; by then its stores have long left any store buffer. */
    SETTLE_NS = 200000,
    /* A signal handler may have jumped out of its update. */
    PATIENCE_NS = 1000000000,
};

struct mproof_lane mproof_lanes[MPROOF_LANES];
_Atomic int mproof_lane_count;
MPROOF_THREAD_LOCAL struct mproof_lane *mproof_lane;
static MPROOF_THREAD_LOCAL struct mproof_lane unlisted; /* also keeps the clock of one that quit */

static void become_concurrent(void)
{
    mproof_recording.concurrent = true;
    int64_t start_ns = mproof_clock_ns(CLOCK_MONOTONIC), waited_ns = 0;
    while (waited_ns < SETTLE_NS ||
           (mproof_lanes[MPROOF_MAIN_LANE].updating && waited_ns < PATIENCE_NS)) {
        sched_yield();
        waited_ns = mproof_clock_ns(CLOCK_MONOTONIC) - start_ns;
    }
}

void mproof_lanes_join(void)
{
    static mproof_lock lock;
    if (mproof_lane)
        return;

    mproof_lock_take(&lock);
    int number = 0;
    while (number < MPROOF_LANES && mproof_lanes[number].tid)
        number++;
    if (number != MPROOF_MAIN_LANE && !mproof_recording.concurrent)
        become_concurrent();
    struct mproof_lane *lane = number < MPROOF_LANES ? &mproof_lanes[number] : &unlisted;
    lane->number = number;
    lane->own_clock = unlisted.own_clock;
    lane->clock = number == MPROOF_MAIN_LANE ? &mproof_record->mpi_clock : &lane->own_clock;
    lane->tid = (int32_t)syscall(SYS_gettid);
    if (number == mproof_lane_count && number < MPROOF_LANES)
        mproof_lane_count++;
    mproof_lock_release(&lock);
    mproof_thread_mpi_clock = lane->clock;
    mproof_lane = lane;
}

void mproof_lanes_quit(void)
{
    unlisted.own_clock = *mproof_lane->clock;
    mproof_thread_mpi_clock = &unlisted.own_clock;
    mproof_lane->tid = 0;
    mproof_lane = NULL;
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

void mproof_lanes_move_others_clock(int64_t now_ticks, int step)
{
    static MPROOF_THREAD_LOCAL bool on_clock;
    struct mproof_record *record = mproof_record;
    bool is_main = mproof_lane->number == MPROOF_MAIN_LANE;
    if (!is_main && (step > 0 || on_clock))
        on_clock = move_shared(&record->others_clock, now_ticks, step);
    /* Of two calls that overlap, the later finds the other thread inside. */
    if (step > 0 && !mproof_recording.follows_main &&
        is_inside(is_main ? &record->others_clock : &record->mpi_clock)) {
        record->follows_main = true;
        mproof_recording.follows_main = true;
    }
}
