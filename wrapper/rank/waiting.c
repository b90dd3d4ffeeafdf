/* What follows from a sample: for a polling loop, for a spinning rank, and for its time in MPI. */
#include "wrapper/rank/waiting.h"

#include <sys/param.h>

#include "wrapper/rank/call_timing.h"

enum {
    LATELY_US =
        25000 /* a running thread has had a sample by then, at any rate of the kernel's tick */
};

static const struct mproof_timing *main_timing;
static const struct mproof_site *spin_site;
static _Atomic int64_t others_ran_ticks, others_worked_ticks, overlap_seen_ticks;

/* This thread's last sample. */
static MPROOF_THREAD_LOCAL struct sample {
    enum mproof_activity activity;
    int64_t ticks;
    uint64_t mpi_clock;
} last;

void mproof_waiting_start(void)
{
    main_timing = &mproof_timing;
    spin_site = mproof_sites_find(0, MPROOF_SPIN_FUNCTION, "(spin loop)");
}

static bool is_lately(int64_t ticks, int64_t now_ticks)
{
    return ticks && now_ticks - ticks < LATELY_US * mproof_recording.ticks_per_us;
}

bool mproof_waiting_others_worked(int64_t since_ticks)
{
    return is_lately(others_worked_ticks, since_ticks);
}

/* A rapid loop of polls is entered in the clock only afterwards. */
static bool main_is_in_mpi(void)
{
    return mproof_record->mpi_clock & MPROOF_MPI_CLOCK_THREADS ||
           (main_timing->polls.skips && main_timing->polled->gaps >= MPROOF_GAPS_IDLE);
}

/* Threads that work side by side cover the same time only once. */
static void add_overlap(int64_t *overlap_ns, int64_t now_ticks, int64_t cpu_ns)
{
    int64_t since_ns =
        mproof_recording_ns(now_ticks - atomic_exchange(&overlap_seen_ticks, now_ticks));
    __atomic_fetch_add(overlap_ns, MAX(MIN(cpu_ns, since_ns), 0), __ATOMIC_RELAXED);
}

static void note_work(int64_t now_ticks, int64_t cpu_ns)
{
    struct mproof_record *record = mproof_record;
    if (main_is_in_mpi())
        add_overlap(&record->overlap_ns, now_ticks, cpu_ns);
    else if (!mproof_recording.follows_main && record->others_clock & MPROOF_MPI_CLOCK_THREADS)
        add_overlap(&record->others_overlap_ns, now_ticks, cpu_ns);
}

/* With no other thread running and no call to a device under way, it spins for another rank. */
static bool awaits_other_rank(int64_t now_ticks)
{
    return mproof_record->world_size > 1 && !is_lately(others_ran_ticks, now_ticks) &&
           !(mproof_record->device_clock & MPROOF_MPI_CLOCK_THREADS);
}

void mproof_waiting_sample(enum mproof_activity activity, int64_t cpu_ns)
{
    struct mproof_timing *timing = &mproof_timing;
    struct sample before = last,
                  now = {activity, mproof_ticks(), mproof_mpi_state ? *mproof_mpi_state->clock : 0};
    if (activity == MPROOF_READS_CLOCK && timing->polls.ended_ticks)
        return;
    if (activity == MPROOF_READS_CLOCK)
        now.activity = activity = MPROOF_WORKS;
    bool is_main = timing == main_timing, has_called = now.mpi_clock != before.mpi_clock;
    if (!is_main && activity != MPROOF_IS_IN_MPI)
        others_ran_ticks = now.ticks;
    /* One sample alone may have caught a yielding loop between two of its system calls. */
    if (activity == MPROOF_WORKS && before.activity == MPROOF_WORKS) {
        if (!is_main)
            others_worked_ticks = now.ticks;
        if (!timing->polls.skips)
            note_work(now.ticks, cpu_ns);
    }

    /* A spin that has seen no call since the last sample is not one between polls. */
    if (timing->polls.ended_ticks && (activity != MPROOF_SPINS || has_called)) {
        timing->polls.was_spinning = activity == MPROOF_SPINS;
        if (activity == MPROOF_IS_IN_MPI || activity == MPROOF_SPINS)
            timing->polls.seen_idle_ticks = now.ticks;
        else
            timing->polls.seen_busy_ticks = now.ticks;
    } else if (activity == MPROOF_SPINS && is_main && awaits_other_rank(now.ticks)) {
        /* Between two samples of one spin, it also waited while it had no core. */
        bool goes_on = before.activity == MPROOF_SPINS && !has_called;
        MPROOF_SITE_ADD(spin_site, sizes[0], !goes_on);
        mproof_timing_add_wait(spin_site, now.ticks,
                               goes_on ? now.ticks - before.ticks
                                       : cpu_ns / 1000 * mproof_recording.ticks_per_us);
        now.mpi_clock = *mproof_mpi_state->clock;
    }
    last = now;
}
