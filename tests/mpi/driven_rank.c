/* Stands in for the clocks, the kernel, the counters and the wrappers around a rank's timing. */
#include "tests/mpi/driven_rank.h"

#include <stdlib.h>
#include <string.h>

#include "wrapper/rank/phases.h"
#include "wrapper/rank/sources.h"

struct driven driven = {.now = 1000 * MS};
static struct mproof_record record;

int64_t driven_ticks(void)
{
    driven.clock_readings++;
    return driven.now;
}

int driven_clock_gettime(clockid_t clock, struct timespec *time)
{
    static int64_t monotonic; /* only waits read it */
    int64_t ns = clock == CLOCK_THREAD_CPUTIME_ID ? driven.cpu : (monotonic += MS);
    *time = (struct timespec){ns / (1000 * MS), ns % (1000 * MS)};
    return 0;
}

int driven_getrusage(int who, struct rusage *usage)
{
    (void)who;
    *usage = (struct rusage){.ru_nvcsw = driven.sleeps, .ru_oublock = driven.blocks_written};
    return 0;
}

bool mproof_sources_read(struct mproof_stretch next, struct mproof_counts *totals)
{
    (void)next;
    *totals = (struct mproof_counts){0};
    return true;
}

bool mproof_node_commit(void *start, size_t bytes)
{
    return start && bytes;
}

/* The rank has no libraries. */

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

void start_rank(void)
{
    mproof_record = &record;
    record.text_bytes = 1;
    record.world_size = 2;
    mproof_recording.ticks_per_us = US;
    mproof_timing_start();
    record.started_ticks = driven.now;
    record.state = MPROOF_RECORD_RUNNING;
    mproof_phases_start();
}

static void pass(int64_t ticks)
{
    driven.now += ticks;
    driven.cpu += ticks;
    while (driven.slice_end && driven.cpu >= driven.slice_end) {
        driven.now += driven.absence + driven.switch_cost;
        driven.cpu += driven.switch_cost;
        driven.slice_end += driven.slice;
    }
}

/* The timer is a little irregular, as a real one is against any loop. */
void spend(enum mproof_activity activity, int64_t ticks)
{
    static unsigned seed = 1;
    for (int64_t due; (due = driven.next_sample - driven.cpu) < ticks;) {
        pass(due > 0 ? due : 0);
        ticks -= due > 0 ? due : 0;
        pass(driven.sample_cost);
        if (driven.next_sample)
            mproof_waiting_sample(activity, driven.cpu - driven.sampled_cpu);
        driven.sampled_cpu = driven.cpu;
        driven.next_sample = driven.cpu + MS - 50 * US + rand_r(&seed) % (100 * US);
    }
    pass(ticks);
}

void run_for(int64_t ticks)
{
    spend(mproof_timing.site ? MPROOF_IS_IN_MPI : MPROOF_WORKS, ticks);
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

const struct mproof_site *poll_for(int64_t ticks, bool has_large_transfer)
{
    const struct mproof_site *site = mproof_timing_begin(1000, 2, "poll", true);
    run_for(ticks);
    if (mproof_timing.entered_ticks)
        mproof_timing_end_timed_poll(has_large_transfer);
    else
        mproof_timing_end_untimed_poll();
    return site;
}

struct mproof_reading read_total(void)
{
    struct mproof_reading total;
    mproof_record_read_total(&record, driven.now, &total);
    return total;
}

struct mproof_reading read_phase(const char *name)
{
    struct mproof_reading total = read_total(), figures = {0};
    int64_t calls;
    for (uint32_t i = 0; i < record.phase_count; i++)
        if (!strcmp(mproof_record_text(&record, record.phases[i].name), name))
            mproof_record_read_phase(&record, i, &total, &figures, &calls);
    return figures;
}

struct mproof_site_reading read_site(const struct mproof_site *site)
{
    struct mproof_site_reading figures;
    mproof_record_read_site(&record, (uint32_t)(site->row - record.sites), driven.now, &figures);
    return figures;
}
