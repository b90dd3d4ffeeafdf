/* Reads the clock around MPI calls, and enters the times in the record. */
#include "wrapper/rank/call_timing.h"

#include <pthread.h>

#include "wrapper/engine/gate.h"

enum {
    SIZE_CLASSES = 80,
    /* No network is slower than this, so whatever takes longer includes waiting. */
    SLOWEST_HOP_US = 20,
    SLOWEST_BYTES_PER_US = 500,
    /* Bounds on the gap in a loop that only polls, in percent of what reading the clock takes. */
    IDLE_GAP_PERCENT = 175,
    EMULATED_IDLE_GAP_PERCENT = 195,
    PYTHON_IDLE_GAP_PERCENT = 1000,
};

MPROOF_THREAD_LOCAL struct mproof_timing mproof_timing;
static struct mproof_poll_costs compiled_costs, python_costs;
static pthread_key_t thread_key;
static bool has_key;

static inline void add_waiting(const struct mproof_site *site, int64_t ticks)
{
    MPROOF_SITE_ADD(site, wait_ticks, ticks);
    if (mproof_mpi_state->slot == MPROOF_MAIN_SLOT)
        mproof_record->wait_ticks += ticks;
    else
        __atomic_fetch_add(&mproof_record->others_wait_ticks, ticks, __ATOMIC_RELAXED);
}

static const struct mproof_poll_costs *costs_of_polls(void)
{
    return mproof_timing.polled->from_mpi4py ? &python_costs : &compiled_costs;
}

static inline void add_polling(int64_t ticks)
{
    MPROOF_SITE_ADD(mproof_timing.polled, ticks, ticks);
    add_waiting(mproof_timing.polled, ticks);
    mproof_timing.polling_ticks += ticks;
}

void mproof_timing_settle_polls(int64_t now_ticks)
{
    int64_t last_poll_ticks = mproof_timing.polls.length_ticks;
    int64_t ticks = mproof_polls_settle(&mproof_timing.polls, costs_of_polls(), now_ticks);
    mproof_mpi_state_move_clock(now_ticks - ticks, 1);
    mproof_mpi_state_move_clock(now_ticks, -1);
    add_polling(last_poll_ticks + ticks);
}

/* A slow poll is entered in the record at once, in case the rank makes no further call. */
__attribute__((cold, noinline)) static void review_poll(int64_t left_ticks)
{
    struct mproof_polls *polls = &mproof_timing.polls;
    int64_t ticks = polls->length_ticks, work_ticks = mproof_polls_review(polls, costs_of_polls());
    mproof_mpi_state_move_clock(left_ticks - work_ticks, -1);
    add_polling(ticks - polls->length_ticks - work_ticks);
}

void mproof_timing_end_timed_poll(int64_t pending_bytes)
{
    struct mproof_polls *polls = &mproof_timing.polls;
    mproof_timing.polled = mproof_timing.site;
    mproof_timing_count_empty_poll();
    mproof_polls_plan(polls, costs_of_polls(), mproof_timing.entered_ticks, pending_bytes);

    /* Whatever follows the reading is measured as part of the gap, so it is kept to the least. */
    int64_t left_ticks = mproof_polls_read_clock(polls);
    polls->ended_ticks = left_ticks;
    polls->length_ticks = left_ticks - mproof_timing.entered_ticks;
    if (left_ticks > polls->review_ticks)
        review_poll(left_ticks);
    else
        mproof_mpi_state_move_clock(left_ticks, -1);
    mproof_overlap_watch(left_ticks);
}

/* Four classes to each doubling, from 4 KiB up; below that, size hardly matters. */
static inline int size_class(int64_t bytes)
{
    int bits = mproof_bit_length(bytes);
    if (bits <= 12)
        return bits / 4;
    int class = 4 * (bits - 12) + (int)(bytes >> (bits - 3) & 3);
    return class < SIZE_CLASSES ? class : SIZE_CLASSES - 1;
}

/*
 * The shortest call of a kind and size estimates its transfer. A rank that is always early never
 * sees a short one, which is why the guess starts from an upper bound. Where the other ranks' side
 * is known, profile/arrivals.c corrects it.
 */
static int64_t guess_transfer(unsigned function, int64_t volume, int64_t ticks)
{
    static _Atomic int64_t shortest[MPROOF_FUNCTIONS][SIZE_CLASSES];
    _Atomic int64_t *known = &shortest[function][size_class(volume)];
    int64_t transfer = atomic_load_explicit(known, memory_order_relaxed);
    if (transfer && transfer <= ticks)
        return transfer;
    if (!transfer) {
        int64_t hops = mproof_bit_length(mproof_record->world_size);
        transfer =
            (SLOWEST_HOP_US * hops + volume / SLOWEST_BYTES_PER_US) * mproof_recording.ticks_per_us;
    }
    transfer = ticks < transfer ? ticks : transfer;
    atomic_store_explicit(known, transfer, memory_order_relaxed);
    return transfer;
}

void mproof_timing_enter_untimed(int64_t left_ticks)
{
    mproof_timing_enter_at(
        mproof_polls_guess_entry(&mproof_timing.polls, costs_of_polls(), left_ticks));
}

int64_t mproof_timing_end(int64_t left_ticks, int64_t bytes, int64_t volume,
                          enum mproof_waiting waiting)
{
    struct mproof_timing *timing = &mproof_timing;
    const struct mproof_site *site = timing->site;
    int64_t ticks = left_ticks - timing->entered_ticks;
    mproof_mpi_state_move_clock(left_ticks, -1);
    MPROOF_SITE_ADD(site, inside, -1);
    MPROOF_SITE_ADD(site, sizes[mproof_size_bin(bytes)], 1);
    MPROOF_SITE_ADD(site, ticks, ticks);
    if (bytes)
        MPROOF_SITE_ADD(site, bytes, bytes);
    int64_t transfer = waiting == MPROOF_WAITS_NEVER ? ticks
                       : waiting == MPROOF_WAITS_THROUGHOUT
                           ? 0
                           : guess_transfer(site->function, volume, ticks);
    add_waiting(site, ticks - transfer);
    timing->polls.rapid = 0;
    timing->polling_ticks = 0;
    timing->site = NULL;
    mproof_overlap_watch(left_ticks);
    return transfer;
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
    mproof_overlap_forget_thread();
    mproof_mpi_state_release();
}

void mproof_timing_add_thread(void)
{
    mproof_mpi_state_acquire();
    if (has_key)
        pthread_setspecific(thread_key, &mproof_timing);
}

/* What one reading of the clock takes. Some tries may be interrupted, so the quickest counts. */
static int64_t measure_clock(void)
{
    enum {
        TRIES = 4,
        READINGS = 32
    };
    int64_t least = INT64_MAX;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        int64_t first = mproof_ticks_in_order(), last = first;
        for (int reading = 0; reading < READINGS; reading++)
            last = mproof_ticks_in_order();
        least = last - first < least ? last - first : least;
    }
    return least / READINGS + 1;
}

void mproof_timing_start(bool emulated)
{
    int64_t clock = measure_clock();
    compiled_costs = python_costs =
        (struct mproof_poll_costs){.ticks_per_us = mproof_recording.ticks_per_us};
    compiled_costs.idle_gap =
        clock * (emulated ? EMULATED_IDLE_GAP_PERCENT : IDLE_GAP_PERCENT) / 100;
    python_costs.idle_gap = clock * PYTHON_IDLE_GAP_PERCENT / 100;
    mproof_mpi_state_acquire();
    has_key = !pthread_key_create(&thread_key, end_thread);
}
