/* Reads the clock around MPI calls, and enters the times in the record. */
#include "wrapper/rank/call_timing.h"

#include <pthread.h>
#include <sys/param.h>

#include "wrapper/engine/gate.h"
#include "wrapper/rank/waiting.h"

enum {
    SLOWEST_BYTES_PER_US = 500 /* of any network, beside its latency */
};

MPROOF_THREAD_LOCAL struct mproof_timing mproof_timing;
_Atomic int64_t mproof_shortest_calls[MPROOF_FUNCTIONS][MPROOF_SIZE_CLASSES];
static pthread_key_t thread_key;
static bool has_key;

static void add_wait_at(const struct mproof_site *site, int64_t ticks)
{
    MPROOF_SITE_ADD(site, ticks, ticks);
    mproof_timing_add_waiting(site, ticks);
}

void mproof_timing_add_wait(const struct mproof_site *site, int64_t now_ticks, int64_t ticks)
{
    mproof_mpi_state_move_clock(now_ticks - ticks, 1);
    mproof_mpi_state_move_clock(now_ticks, -1);
    add_wait_at(site, ticks);
}

void mproof_timing_settle_polls(int64_t now_ticks, bool polls_again)
{
    struct mproof_timing *timing = &mproof_timing;
    enum mproof_gaps seen = mproof_polls_seen(&timing->polls, now_ticks);
    bool has_worked = timing->polls.seen_busy_ticks > timing->polls.ended_ticks;
    if (seen != MPROOF_GAPS_UNSEEN)
        timing->polled->gaps = seen;
    else if (has_worked && timing->polled->gaps == MPROOF_GAPS_SPINNING)
        timing->polled->gaps = MPROOF_GAPS_IDLE;
    /* The interpreter takes most of a loop that only polls, and does no real work in so little. */
    seen = timing->polled->from_mpi4py ? MPROOF_GAPS_IDLE : timing->polled->gaps;
    /* While one of the other threads sleeps, the main one may be working. */
    bool may_sleep = polls_again && mproof_mpi_state->slot == MPROOF_MAIN_SLOT &&
                     !mproof_waiting_others_worked(timing->polls.ended_ticks);
    int64_t ticks = mproof_polls_close(&timing->polls, now_ticks, seen, may_sleep);
    mproof_timing_add_wait(timing->polled, now_ticks, ticks);
    timing->polling_ticks = polls_again ? timing->polling_ticks + ticks : 0;
}

void mproof_timing_end_timed_poll(bool has_large_transfer)
{
    struct mproof_timing *timing = &mproof_timing;
    int64_t left_ticks = mproof_ticks();
    timing->polled = timing->site;
    mproof_mpi_state_move_clock(left_ticks, -1);
    add_wait_at(timing->polled, left_ticks - timing->entered_ticks);
    timing->polling_ticks += left_ticks - timing->entered_ticks;
    mproof_polls_open(&timing->polls, left_ticks,
                      !has_large_transfer && !timing->polled->from_mpi4py);
    mproof_timing_count_empty_poll();
}

int64_t mproof_timing_find_shortest(_Atomic int64_t *shortest, int64_t volume, int64_t ticks)
{
    if (!*shortest) {
        int64_t hops = mproof_bit_length(mproof_record->world_size);
        ticks = MIN(ticks, (MPROOF_SLOWEST_HOP_US * hops + volume / SLOWEST_BYTES_PER_US) *
                               mproof_recording.ticks_per_us);
    }
    atomic_store_explicit(shortest, ticks, memory_order_relaxed);
    return ticks;
}

void mproof_timing_abandon(void)
{
    if (mproof_timing.entered_ticks)
        mproof_timing_end(mproof_timing.entered_ticks, 0, 0, MPROOF_WAITS_NEVER);
    else
        mproof_timing_end_untimed_poll();
}

/* A thread that listens for messages is often cancelled inside its last call. */
__attribute__((section("mproof_gates"))) static void end_thread(void *unused)
{
    MPROOF_GATE_FRAME;
    (void)unused;
    if (!mproof_recording.running)
        return;
    if (mproof_timing.site && mproof_timing.entered_ticks)
        mproof_timing_end(mproof_ticks(), 0, 0, MPROOF_WAITS_THROUGHOUT);
    else if (mproof_timing.site)
        mproof_timing_end_untimed_poll();
    mproof_timing_settle();
    mproof_mpi_state_release();
}

void mproof_timing_add_thread(void)
{
    mproof_mpi_state_acquire();
    if (has_key)
        pthread_setspecific(thread_key, &mproof_timing);
}

void mproof_timing_start(void)
{
    mproof_mpi_state_acquire();
    has_key = !pthread_key_create(&thread_key, end_thread);
    mproof_waiting_start();
}
