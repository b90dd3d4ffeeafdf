/*
 * The clocks are read at the ends of MPI calls, when some time has passed, so a long call gets an
 * interval to itself. CPU time that the process used in it, and not inside MPI, is others' work.
 */
#include "wrapper/rank/overlap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/rank/lanes.h"
#include "wrapper/rank/pools.h"
#include "wrapper/threads.h"

enum {
    MOST_HELPERS = 16,
    BRIEF_BREAK_NS = 200000,   /* outside MPI, after which a pool is not taken to spin anew */
    INTERVAL_PER_LOOK = 1000,  /* times what a look costs */
    QUIET_INTERVAL_US = 20000, /* while no other thread runs */
};

_Atomic int64_t mproof_overlap_due_ticks = INT64_MAX;
static mproof_lock lock;
static pid_t *older_than_mpi;
static int64_t main_runnable_ns;

struct clocks {
    pid_t tid;
    int64_t cpu_ns, mpi_ticks;
};
static struct clocks helpers[MOST_HELPERS]; /* the MPI library's own threads */
static struct clocks callers[MPROOF_LANES];
static int helper_count;

static struct {
    int64_t ticks, process_ns, main_ticks, others_ticks;
} last;
static int64_t ended_threads_ns;

/* Over the intervals that the rank spent in MPI. */
static struct evidence {
    int64_t ns, worked_ns;
    int64_t unbroken_ns; /* of work, since the rank was last outside for more than a moment */
    bool follows_main;
} evidence;

static int64_t to_ns(int64_t ticks)
{
    return (int64_t)((__int128)ticks * 1000 / mproof_recording.ticks_per_us);
}

/* As pthread_getcpuclockid numbers them; a thread that has ended gives 0. */
static int64_t read_cpu_ns(pid_t tid)
{
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)tid << 3 | 6), &used);
    return mproof_timespec_ns(used);
}

static int64_t take_cpu_ns(struct clocks *clocks)
{
    int64_t before = clocks->cpu_ns;
    clocks->cpu_ns = read_cpu_ns(clocks->tid);
    return MAX(clocks->cpu_ns - before, 0);
}

/* At most how much CPU time a lane's thread has used inside MPI since this was last asked. */
static int64_t take_mpi_cpu_ns(const struct mproof_lane *lane, int64_t now_ticks)
{
    struct clocks *clocks = &callers[lane->number];
    pid_t tid = lane->tid;
    if (!tid)
        return 0;
    if (clocks->tid != tid)
        *clocks = (struct clocks){.tid = tid};
    int64_t before = clocks->mpi_ticks, cpu_ns = take_cpu_ns(clocks);
    clocks->mpi_ticks = mproof_mpi_clock_ticks(*lane->clock, now_ticks);
    return MIN(cpu_ns, to_ns(clocks->mpi_ticks - before));
}

/* The kernel brings a thread's share up to date when that is read, so the process comes last. */
static int64_t take_work_ns(int64_t now_ticks)
{
    int64_t before = last.process_ns + ended_threads_ns;
    ended_threads_ns = 0;
    for (int i = 0; i < helper_count; i++)
        before += take_cpu_ns(&helpers[i]);
    for (int i = 0; i < mproof_lane_count; i++)
        before += take_mpi_cpu_ns(&mproof_lanes[i], now_ticks);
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

static void weigh(int64_t ns, int64_t outside_ns, int64_t work_ns, bool is_main)
{
    if (evidence.follows_main != mproof_recording.follows_main)
        evidence = (struct evidence){.follows_main = true};
    evidence.unbroken_ns = work_ns + (outside_ns < BRIEF_BREAK_NS ? evidence.unbroken_ns : 0);
    if (outside_ns <= ns / 10 && !mproof_recording.paused) {
        evidence.ns += ns;
        int64_t threads = work_ns > outside_ns + ns / 10 ? count_threads() : 0;
        if (threads && !(is_main && mproof_pools_explain(evidence.unbroken_ns, threads - 1)))
            evidence.worked_ns += MAX(work_ns - outside_ns * threads, 0);
    }
    mproof_record->overlap_ns = MIN(evidence.ns, evidence.worked_ns);
}

void mproof_overlap_look(void)
{
    bool is_main = mproof_lane == &mproof_lanes[MPROOF_MAIN_LANE];
    if ((mproof_recording.follows_main && !is_main) || !mproof_lock_try(&lock))
        return;
    int saved_errno = errno;
    int64_t now_ticks = mproof_ticks();
    int64_t ns = to_ns(now_ticks - last.ticks), outside_ns = ns - to_ns(take_mpi_ticks(now_ticks));
    int64_t work_ns = take_work_ns(now_ticks);
    last.ticks = now_ticks;
    weigh(ns, MAX(outside_ns, 0), work_ns, is_main);

    int64_t quiet_ticks = QUIET_INTERVAL_US * mproof_recording.ticks_per_us;
    int64_t busy_ticks = MIN(INTERVAL_PER_LOOK * (mproof_ticks() - now_ticks), quiet_ticks);
    mproof_overlap_due_ticks =
        now_ticks + (work_ns > outside_ns + ns / 10 ? busy_ticks : quiet_ticks);
    errno = saved_errno;
    mproof_lock_release(&lock);
}

void mproof_overlap_forget_thread(void)
{
    if (mproof_overlap_due_ticks == INT64_MAX || mproof_lane->number == MPROOF_SHARED_LANE)
        return;
    mproof_lock_take(&lock);
    ended_threads_ns += take_mpi_cpu_ns(mproof_lane, mproof_ticks());
    mproof_lock_release(&lock);
}

/* Running, or queueing for a core. Raw system calls, at which no thread is cancelled. */
static int64_t read_runnable_ns(pid_t tid)
{
    char path[64], text[128] = "", *queued;
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", tid);
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        syscall(SYS_read, file, text, sizeof text - 1);
        syscall(SYS_close, file);
    }
    (void)strtoll(text, &queued, 10);
    return read_cpu_ns(tid) + strtoll(queued, NULL, 10);
}

void mproof_overlap_prepare(void)
{
    older_than_mpi = mproof_threads_list();
}

static void list_helpers(void)
{
    pid_t *threads = mproof_threads_list();
    for (const pid_t *tid = threads; older_than_mpi && tid && *tid; tid++)
        if (helper_count < MOST_HELPERS && !mproof_threads_include(older_than_mpi, *tid))
            helpers[helper_count++].tid = *tid;
    free(threads);
}

void mproof_overlap_start(bool watch_threads)
{
    main_runnable_ns = read_runnable_ns(mproof_lane->tid);
    if (watch_threads) {
        list_helpers();
        mproof_pools_start();
        mproof_overlap_due_ticks = last.ticks = mproof_ticks();
        take_work_ns(last.ticks);
    }
    free(older_than_mpi);
}

void mproof_overlap_finish(void)
{
    if (mproof_overlap_due_ticks != INT64_MAX)
        mproof_overlap_look();
    if (!mproof_recording.follows_main)
        return;
    int64_t runnable_ns = read_runnable_ns(mproof_lanes[MPROOF_MAIN_LANE].tid) - main_runnable_ns;
    const struct mproof_reading *total = &mproof_record->frozen;
    /* Inside MPI it may have slept too, while another thread polled for both. */
    int64_t outside_ticks = total->ticks - (total->mpi_ticks - total->others_mpi_ticks);
    mproof_record->main_asleep_ns = to_ns(outside_ticks) - runnable_ns;
}
