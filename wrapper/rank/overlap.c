/*
 * The clocks are read at the ends of MPI calls, when some time has passed, so a long call gets an
 * interval to itself. CPU time that the process used in it, and not inside MPI, is others' work.
 */
#include "wrapper/rank/overlap.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "wrapper/process/files.h"
#include "wrapper/process/lineage.h"
#include "wrapper/process/threads.h"
#include "wrapper/rank/mpi_state.h"

enum {
    MOST_HELPERS = 64,
    BRIEF_BREAK_NS = 200000,    /* a shorter time outside MPI does not restart a pool's spinning */
    INTERVAL_PER_SAMPLE = 1000, /* in multiples of what a sample costs */
    QUIET_INTERVAL_US = 20000,  /* while no other thread runs */
};

_Atomic int64_t mproof_overlap_due_ticks = INT64_MAX;
static mproof_lock lock;
static int64_t main_runnable_ns;

struct clocks {
    pid_t tid;
    int64_t cpu_ns, mpi_ticks;
};
static struct clocks helpers[MOST_HELPERS]; /* the MPI library's own threads */
static struct clocks callers[MPROOF_THREAD_SLOTS];
static int helper_count;

static struct {
    int64_t ticks, process_ns, main_ticks, others_ticks;
} last;
static int64_t ended_threads_ns;

/* Over the intervals that the rank spent in MPI. */
static struct evidence {
    int64_t ns, worked_ns; /* their length, and the other threads' work in them */
    int64_t unbroken_ns;   /* their CPU time since the rank was last outside MPI for a while */
    bool follows_main;
} evidence;

static int64_t take_cpu_ns(struct clocks *clocks)
{
    int64_t before = clocks->cpu_ns;
    clocks->cpu_ns = mproof_thread_cpu_ns(clocks->tid);
    return MAX(clocks->cpu_ns - before, 0);
}

/* At most how much CPU time a thread has used inside MPI since this was last asked. */
static int64_t take_mpi_cpu_ns(const struct mproof_mpi_state *state, int64_t now_ticks)
{
    struct clocks *clocks = &callers[state->slot];
    pid_t tid = state->tid;
    if (!tid)
        return 0;
    if (clocks->tid != tid)
        *clocks = (struct clocks){.tid = tid};
    int64_t before = clocks->mpi_ticks, cpu_ns = take_cpu_ns(clocks);
    clocks->mpi_ticks = mproof_mpi_clock_ticks(*state->clock, now_ticks);
    return MIN(cpu_ns, mproof_recording_ns(clocks->mpi_ticks - before));
}

/* The CPU time used outside MPI since the last sample. Reading a thread's clock brings its part of
 * the process's clock up to date, so that is read last. */
static int64_t take_work_ns(int64_t now_ticks)
{
    int64_t before = last.process_ns + ended_threads_ns;
    ended_threads_ns = 0;
    for (int i = 0; i < helper_count; i++)
        before += take_cpu_ns(&helpers[i]);
    for (int i = 0; i < mproof_mpi_state_count; i++)
        before += take_mpi_cpu_ns(&mproof_mpi_states[i], now_ticks);
    last.process_ns = mproof_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    return last.process_ns - before;
}

static int64_t take_mpi_ticks(int64_t now_ticks)
{
    int64_t main_before = last.main_ticks, others_before = last.others_ticks;
    last.main_ticks = mproof_mpi_clock_ticks(mproof_record->mpi_clock, now_ticks);
    last.others_ticks = mproof_mpi_clock_ticks(mproof_record->others_clock, now_ticks);
    return last.main_ticks - main_before +
           (mproof_recording.follows_main ? 0 : last.others_ticks - others_before);
}

static int64_t count_threads(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) ? 1 : (int64_t)tasks.st_nlink - 2 - helper_count;
}

static void add_interval(int64_t ns, int64_t outside_ns, int64_t work_ns, bool is_main)
{
    if (evidence.follows_main != mproof_recording.follows_main)
        evidence = (struct evidence){.follows_main = true};
    /* A pool starts to spin when the rank's work ends, so what ran until then is no part of it. */
    if (outside_ns < BRIEF_BREAK_NS)
        evidence.unbroken_ns += work_ns;
    else
        evidence.unbroken_ns = (int64_t)((__int128)work_ns * (ns - outside_ns) / MAX(ns, 1));
    if (outside_ns <= ns / 10 && !mproof_recording.paused) {
        evidence.ns += ns;
        int64_t threads = work_ns > outside_ns + ns / 10 ? count_threads() : 0;
        if (threads && !(is_main && mproof_pools_explain(evidence.unbroken_ns, threads - 1)))
            evidence.worked_ns += MAX(work_ns - outside_ns * threads, 0);
    }
    mproof_record->overlap_ns = MIN(evidence.ns, evidence.worked_ns);
}

void mproof_overlap_sample(void)
{
    bool is_main = mproof_mpi_state == &mproof_mpi_states[MPROOF_MAIN_SLOT];
    if ((mproof_recording.follows_main && !is_main) || !mproof_lock_try(&lock))
        return;
    int saved_errno = errno;
    int64_t now_ticks = mproof_ticks();
    int64_t ns = mproof_recording_ns(now_ticks - last.ticks),
            outside_ns = ns - mproof_recording_ns(take_mpi_ticks(now_ticks));
    int64_t work_ns = take_work_ns(now_ticks);
    last.ticks = now_ticks;
    add_interval(ns, MAX(outside_ns, 0), work_ns, is_main);

    int64_t quiet_ticks = QUIET_INTERVAL_US * mproof_recording.ticks_per_us;
    int64_t busy_ticks = MIN(INTERVAL_PER_SAMPLE * (mproof_ticks() - now_ticks), quiet_ticks);
    mproof_overlap_due_ticks =
        now_ticks + (work_ns > outside_ns + ns / 10 ? busy_ticks : quiet_ticks);
    errno = saved_errno;
    mproof_lock_release(&lock);
}

void mproof_overlap_forget_thread(void)
{
    if (mproof_overlap_due_ticks == INT64_MAX || mproof_mpi_state->slot == MPROOF_SHARED_SLOT)
        return;
    mproof_lock_take(&lock);
    ended_threads_ns += take_mpi_cpu_ns(mproof_mpi_state, mproof_ticks());
    mproof_lock_release(&lock);
}

/* The time for which a thread has run, or has waited for a core. */
static int64_t read_runnable_ns(pid_t tid)
{
    char text[128], *queued;
    mproof_proc_field(tid, "schedstat", "", text, sizeof text);
    (void)strtoll(text, &queued, 10);
    return mproof_thread_cpu_ns(tid) + strtoll(queued, NULL, 10);
}

void mproof_overlap_start(bool watch_threads)
{
    main_runnable_ns = read_runnable_ns(mproof_mpi_state->tid);
    if (!watch_threads)
        return;
    for (const pid_t *tid = mproof_lineage_mpi_threads(); *tid && helper_count < MOST_HELPERS;
         tid++)
        helpers[helper_count++].tid = *tid;
    mproof_pools_start();
    mproof_overlap_due_ticks = last.ticks = mproof_ticks();
    take_work_ns(last.ticks);
}

void mproof_overlap_finish(void)
{
    if (mproof_overlap_due_ticks != INT64_MAX)
        mproof_overlap_sample();
    if (!mproof_recording.follows_main)
        return;
    int64_t runnable_ns =
        read_runnable_ns(mproof_mpi_states[MPROOF_MAIN_SLOT].tid) - main_runnable_ns;
    const struct mproof_reading *total = &mproof_record->frozen;
    /* Inside MPI it may have slept too, while another thread polled for both. */
    int64_t outside_ticks = total->ticks - (total->mpi_ticks - total->others_mpi_ticks);
    mproof_record->main_asleep_ns = mproof_recording_ns(outside_ticks) - runnable_ns;
}
