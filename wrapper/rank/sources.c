/* Chooses the sources of FLOPs and bytes, and sums what they count. */
#include "wrapper/rank/sources.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/settings.h"
#include "wrapper/papi/source.h"

#define FLOPS MPROOF_METRIC_BIT(MPROOF_FLOPS)
#define DRAM_READS MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES)
#define DRAM_WRITES MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES)

/* Beside the engine, hardware would count the engine's own instructions and time in these. */
#define DISTURBED_BY_ENGINE \
    (MPROOF_TIMING_METRICS | MPROOF_EXTRA_METRICS | MPROOF_METRIC_BIT(MPROOF_TOOL_NS))

static struct mproof_record_counters *counters;
static mproof_metric_set hardware_offers;
static int hardware_error;
static bool engine_needed, engine_runs, hardware_runs;

static bool mode_is(const char *mode)
{
    return mproof_setting_is(MPROOF_SETTING_COUNTERS, mode);
}

/*
 * Without writes there is no intensity, so the engine models them, unless that would
 * spoil events which the user has named.
 */
static bool hardware_suffices(const struct mproof_counter_plan *plan)
{
    return (hardware_offers & FLOPS) && (hardware_offers & DRAM_READS) &&
           (plan->has_controllers || hardware_offers & (DRAM_WRITES | MPROOF_EXTRA_METRICS));
}

void mproof_sources_prepare(const struct mproof_node_facts *facts)
{
    if (facts->counters.set.count && mproof_hardware_allowed()) {
        hardware_offers = mproof_hardware_open(&facts->counters);
        hardware_error = hardware_offers ? 0 : errno;
    }
    engine_needed =
        mode_is("software") || (mode_is("auto") && !hardware_suffices(&facts->counters));
    if (engine_needed)
        mproof_engine_source.prepare();
}

__attribute__((format(printf, 2, 3))) static void note(struct mproof_record *record,
                                                       const char *format, ...)
{
    char text[MPROOF_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    mproof_record_note(record, text);
}

static const char *why_no_flops(const struct mproof_counter_plan *plan)
{
    if (mode_is("none"))
        return "MPROOF_COUNTERS is none";
    if (*plan->why_no_flops)
        return plan->why_no_flops;
    return engine_needed ? "the software engine cannot run here" : "no hardware event is open";
}

static void explain_bytes(struct mproof_record *record, const struct mproof_counter_plan *plan)
{
    if (!(counters->pooled & DRAM_READS) || !*plan->core_misses)
        return;
    bool models_writes = counters->known & ~counters->pooled & DRAM_WRITES;
    bool lacks_writes = !(counters->known & DRAM_WRITES) && !plan->has_controllers;
    note(record, "ranks' DRAM bytes are estimated from per-core events, which miss %s%s",
         plan->core_misses,
         models_writes  ? "; writes come from the cache model"
         : lacks_writes ? "; so only reads are known, and no total or intensity"
                        : "");
}

static void explain(struct mproof_record *record, const struct mproof_counter_plan *plan)
{
    for (int i = 0; i < MPROOF_PLAN_NOTES && *plan->notes[i]; i++)
        mproof_record_note(record, plan->notes[i]);
    if (hardware_error)
        note(record, "the hardware counters could not be opened: %s", strerror(hardware_error));
    if (!(counters->known & FLOPS))
        note(record, "FLOPs are unknown%s: %s",
             counters->known & DRAM_READS ? "" : ", and ranks' bytes are not counted",
             why_no_flops(plan));
    else if (!(counters->known & DRAM_READS))
        note(record, "ranks' DRAM bytes are not counted: neither per-core events nor the cache "
                     "model are in use");
    explain_bytes(record, plan);
    if (hardware_offers & ~counters->known & MPROOF_EXTRA_METRICS)
        note(record, "the events that were named are unknown, because they would count the "
                     "software engine's own work; set MPROOF_COUNTERS=papi");
}

static uint8_t source_of(mproof_metric_set metric, uint8_t hardware, uint8_t software)
{
    if (counters->pooled & metric)
        return hardware;
    return counters->known & metric ? software : MPROOF_SOURCE_NONE;
}

bool mproof_sources_start(struct mproof_record *record, const struct mproof_node_facts *facts)
{
    counters = &record->counters;
    struct mproof_record_thread *first = mproof_counters_thread(record, getpid());
    if (!first) {
        note(record, "FLOPs and bytes are unknown: shared memory is full");
        mproof_hardware_stop();
        return false;
    }

    mproof_metric_set beside_engine =
        hardware_offers & (FLOPS | DRAM_READS) ? hardware_offers & ~DISTURBED_BY_ENGINE : 0;
    mproof_metric_set from_engine =
        engine_needed ? mproof_engine_source.start(record, facts, ~beside_engine) : 0;
    engine_runs = from_engine;
    counters->pooled = engine_runs ? beside_engine : hardware_offers;
    counters->known = counters->pooled | from_engine;
    counters->flops_source = source_of(FLOPS, MPROOF_SOURCE_PAPI, MPROOF_SOURCE_SOFTWARE);
    counters->dram_source = source_of(DRAM_READS, MPROOF_SOURCE_CORE, MPROOF_SOURCE_MODEL);
    explain(record, &facts->counters);
    mproof_log(COUNTERS, INFO, "counting the metrics %lx", counters->known);

    hardware_runs = counters->pooled;
    if (hardware_runs)
        mproof_hardware_start(record, &first->counts, counters->pooled);
    else
        mproof_hardware_stop();
    return engine_runs;
}

void mproof_sources_stop(bool finalizing)
{
    if (engine_runs)
        mproof_engine_source.stop(finalizing);
    if (hardware_runs)
        mproof_hardware_stop();
    engine_runs = hardware_runs = false;
}

/* Idle and ended threads are many, so their sum is kept, and only rows that changed are read. */
static void add_other_threads(struct mproof_counts *totals)
{
    static struct mproof_counts sum, last_read[MPROOF_RECORD_THREADS];
    bool any = counters->others_changed && atomic_exchange(&counters->others_changed, false);
    for (uint32_t row = 1, rows = any ? counters->thread_count : 0; row < rows; row++) {
        struct mproof_record_thread *thread = &counters->threads[row];
        if (!atomic_load_explicit(&thread->changed, memory_order_relaxed) ||
            !atomic_exchange(&thread->changed, false))
            continue;
        struct mproof_counts now = thread->counts;
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            sum.of[metric] += now.of[metric] - last_read[row].of[metric];
        last_read[row] = now;
    }
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        totals->of[metric] += sum.of[metric];
}

bool mproof_sources_read(struct mproof_stretch next, struct mproof_counts *totals)
{
    if (engine_runs && !mproof_engine_source.update(next))
        return false;
    if (hardware_runs && !mproof_hardware_update(next.marked))
        return false;
    uint32_t rows = atomic_load_explicit(&counters->thread_count, memory_order_acquire);
    *totals = rows ? counters->threads[0].counts : (struct mproof_counts){0};
    if (rows > 1)
        add_other_threads(totals);
    return true;
}
