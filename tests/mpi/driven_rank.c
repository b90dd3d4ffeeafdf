/* Stands in for the clocks, the kernel, the counters and the wrappers around a rank's timing. */
#include "tests/mpi/driven_rank.h"

#include <string.h>
#include <unistd.h>

#include "wrapper/process/files.h"
#include "wrapper/process/lineage.h"
#include "wrapper/process/threads.h"
#include "wrapper/rank/automatic.h"
#include "wrapper/rank/overlap.h"
#include "wrapper/rank/phases.h"
#include "wrapper/rank/python.h"
#include "wrapper/rank/sources.h"

struct driven driven = {.now = 1000 * MS};
static struct mproof_record record;

int64_t driven_ticks(void)
{
    driven.clock_readings++;
    return driven.now += driven.reading_cost;
}

int driven_clock_gettime(clockid_t clock, struct timespec *time)
{
    static int64_t monotonic; /* only waits read it */
    int64_t ns = clock == CLOCK_THREAD_CPUTIME_ID ? driven.cpu
                 : clock == CLOCK_PROCESS_CPUTIME_ID
                     ? driven.cpu + driven.workers_cpu + driven.mpi_thread_cpu
                     : (monotonic += MS);
    *time = (struct timespec){ns / (1000 * MS), ns % (1000 * MS)};
    return 0;
}

int driven_getrusage(int who, struct rusage *usage)
{
    (void)who;
    *usage = (struct rusage){.ru_nvcsw = driven.sleeps};
    return 0;
}

int64_t mproof_thread_cpu_ns(pid_t tid)
{
    return tid == MPI_THREAD ? driven.mpi_thread_cpu : tid == getpid() ? driven.cpu : 0;
}

const pid_t *mproof_lineage_mpi_threads(void)
{
    static const pid_t threads[] = {MPI_THREAD, 0};
    return threads;
}

bool mproof_sources_read(struct mproof_stretch next, struct mproof_counts *totals)
{
    (void)next;
    run_for(driven.counter_cost);
    *totals = (struct mproof_counts){.of[MPROOF_FLOPS] = driven.flops};
    return true;
}

bool mproof_node_commit(void *start, size_t bytes)
{
    return start && bytes;
}

/* The rank has no /proc, no libraries, no Python and no callers. */

_Atomic uint64_t mproof_objects_version;

uint64_t mproof_objects_stamp(void)
{
    return mproof_objects_version;
}

struct mproof_place mproof_objects_locate(uintptr_t address)
{
    return (struct mproof_place){.address = address};
}

bool mproof_objects_find(uintptr_t address, struct mproof_loaded_object *object)
{
    (void)address, (void)object;
    return false;
}

void mproof_proc_field(pid_t id, const char *name, const char *label, char *text, size_t size)
{
    (void)id, (void)name, (void)label, (void)size;
    *text = '\0';
}

void mproof_python_start(void)
{
}

bool mproof_python_is_mpi4py(uintptr_t address)
{
    (void)address;
    return false;
}

const char *mproof_python_place(bool from_mpi4py)
{
    (void)from_mpi4py;
    return NULL;
}

void mproof_callpath_read(const struct mproof_caller *caller, uintptr_t *callers, int most,
                          struct mproof_cached_unwind *cached)
{
    (void)caller, (void)callers, (void)most;
    cached->length = 0;
}

void mproof_pools_start(void)
{
}

bool mproof_pools_explain(int64_t cpu_ns, int64_t other_threads)
{
    return cpu_ns / other_threads < driven.pool_spin;
}

void start_rank(bool watch_threads)
{
    mproof_record = &record;
    record.text_bytes = 1;
    record.world_size = 2;
    mproof_recording.ticks_per_us = US;
    mproof_automatic_start();
    driven.reading_cost = 12;
    mproof_timing_start(false);
    driven.reading_cost = 0;
    mproof_overlap_start(watch_threads);
    record.started_ticks = driven.now;
    record.state = MPROOF_RECORD_RUNNING;
    mproof_phases_start();
}

void run_for(int64_t ticks)
{
    driven.now += ticks;
    driven.cpu += ticks;
    while (driven.slice_end && driven.cpu >= driven.slice_end) {
        driven.now += driven.absence + driven.switch_cost;
        driven.cpu += driven.switch_cost;
        driven.slice_end += driven.slice;
    }
}

void sleep_for(int64_t ticks)
{
    driven.now += ticks;
    driven.sleeps++;
}

const struct mproof_site *enter_call(uintptr_t site)
{
    return mproof_timing_begin(site, 1, "call", false);
}

void leave_call(int64_t bytes)
{
    mproof_timing_end(driven.now, bytes, bytes, MPROOF_WAITS_BEYOND_TRANSFER);
}

const struct mproof_site *call_for(uintptr_t site, int64_t ticks, int64_t bytes)
{
    const struct mproof_site *found = enter_call(site);
    run_for(ticks);
    leave_call(bytes);
    return found;
}

void collective_for(uintptr_t site, int64_t ticks)
{
    static const uintptr_t no_frame;
    struct mproof_caller caller = {.pc = site, .sp = 8, .fp_slot = &no_frame};
    const struct mproof_site *found = call_for(site, ticks, 8);
    mproof_automatic_end(found, &caller, driven.now);
}

const struct mproof_site *poll_for(int64_t ticks, int64_t pending_bytes)
{
    const struct mproof_site *site = mproof_timing_begin(1000, 2, "poll", true);
    run_for(ticks);
    if (mproof_timing.entered_ticks)
        mproof_timing_end_timed_poll(pending_bytes);
    else
        mproof_timing_end_untimed_poll();
    return site;
}

struct mproof_reading read_total(void)
{
    struct mproof_reading total;
    mproof_record_read_total(&record, driven.now, &total);
    total.counts.of[MPROOF_FLOPS] += driven.flops;
    return total;
}

struct mproof_reading read_phase(const char *name, uintptr_t site, int64_t *calls)
{
    struct mproof_reading total = read_total(), figures = {0};
    *calls = 0;
    for (uint32_t i = 0; i < record.phase_count; i++)
        if (!strcmp(mproof_record_text(&record, record.phases[i].name), name) &&
            (!site || record.phases[i].path[0].address == site - 1))
            mproof_record_read_phase(&record, i, &total, &figures, calls);
    return figures;
}

struct mproof_site_reading read_site(const struct mproof_site *site)
{
    struct mproof_site_reading figures;
    mproof_record_read_site(&record, (uint32_t)(site->row - record.sites), driven.now, &figures);
    return figures;
}
