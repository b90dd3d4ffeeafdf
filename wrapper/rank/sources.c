/* Chooses the sources of FLOPs and bytes, and sums what they count. */
#include "wrapper/rank/sources.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/log.h"
#include "common/settings.h"

#define FLOPS MPROOF_METRIC_BIT(MPROOF_FLOPS)
#define DRAM_READS MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES)
#define DRAM_WRITES MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES)
#define ANY_TRAFFIC (DRAM_READS | MPROOF_METRIC_BIT(MPROOF_L3_BYTES))

/* Each metric comes from the first source that offers it. A new source needs only a place here. */
static const struct mproof_counter_source *const sources[] = {
    &mproof_papi_source,
    &mproof_engine_source,
};

enum {
    SOURCES = sizeof(sources) / sizeof(sources[0])
};

/* What each source offers, and from its start what it counts. */
static mproof_metric_set metrics[SOURCES];
static bool tried_fallback;
static const char *why_left_out;
static struct mproof_record_counters *counters;

void mproof_counters_note(struct mproof_record *record, const char *format, ...)
{
    char text[MPROOF_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    mproof_log(COUNTERS, INFO, "%s", text);
    mproof_record_note(record, text);
}

struct mproof_record_thread *mproof_counters_thread(struct mproof_record *record, int32_t tid)
{
    struct mproof_record_thread *threads = record->counters.threads;
    uint32_t rows = record->counters.thread_count;
    for (uint32_t row = 0; row < rows; row++)
        if (threads[row].tid == tid)
            return &threads[row];
    do {
        if (rows == MPROOF_RECORD_THREADS || !mproof_node_commit(&threads[rows], sizeof(*threads)))
            return rows ? &threads[rows - 1] : NULL;
    } while (!atomic_compare_exchange_weak(&record->counters.thread_count, &rows, rows + 1));
    threads[rows].tid = tid;
    return &threads[rows];
}

static bool mode_is(const char *mode)
{
    return mproof_setting_is(MPROOF_SETTING_COUNTERS, mode);
}

/*
 * Without writes there is no intensity, so another source should supply them, unless it would
 * spoil events which the user has named.
 */
static bool suffices(mproof_metric_set offered, const struct mproof_node_facts *facts)
{
    return (offered & FLOPS) && (offered & DRAM_READS) &&
           (facts->counters.has_controllers || offered & (DRAM_WRITES | MPROOF_EXTRA_METRICS));
}

/* Why a source that disturbs those before it is not to run beside them. NULL if it is to. */
static const char *why_not_beside(mproof_metric_set offered,
                                  const struct mproof_counter_source *source,
                                  const struct mproof_node_facts *facts)
{
    if (!source->disturbs || !suffices(offered, facts))
        return NULL;
    return offered & MPROOF_EXTRA_METRICS ? "the events that were named would count its work"
                                          : source->why_slow();
}

void mproof_sources_prepare(const struct mproof_node_facts *facts)
{
    mproof_metric_set offered = 0;
    for (int i = 0; i < SOURCES; i++) {
        const struct mproof_counter_source *source = sources[i];
        if (!mode_is("auto") && !mode_is(source->name))
            continue;
        tried_fallback |= source->disturbs != 0;
        mproof_metric_set offer = source->prepare(facts);
        mproof_log(COUNTERS, DEBUG, "%s offers the metrics %lx", source->name, offer);
        const char *why_not = offer ? why_not_beside(offered, source, facts) : NULL;
        if (why_not)
            why_left_out = why_not;
        else
            offered |= metrics[i] = offer;
    }
}

/*
 * What is left of an offer beside another source. Without FLOPs or bytes it is not worth having.
 * Short bursts add about as little to cycles and instructions as to the time, so those then stay
 * with the FLOPs.
 */
static mproof_metric_set beside(mproof_metric_set offer, const struct mproof_counter_source *other)
{
    if (!(offer & other->disturbs))
        return offer;
    mproof_metric_set spoiled = other->disturbs;
    if (offer & FLOPS && !other->why_slow())
        spoiled &= ~MPROOF_TIMING_METRICS;
    return offer & (FLOPS | ANY_TRAFFIC) ? offer & ~spoiled : 0;
}

/* A source's errors say nothing about figures that another source supplies. */
static mproof_metric_set without_foreign_errors(mproof_metric_set wanted)
{
    if (!(wanted & FLOPS))
        wanted &=
            ~(MPROOF_METRIC_BIT(MPROOF_FLOPS_EXTRAPOLATED) | MPROOF_METRIC_BIT(MPROOF_FLOPS_ERROR));
    if (!(wanted & (DRAM_READS | DRAM_WRITES)))
        wanted &= ~MPROOF_METRIC_BIT(MPROOF_DRAM_ERROR_BYTES);
    return wanted;
}

/* The sources before it have not started yet: what they can count depends on whether it runs. */
static void start_source(int index, struct mproof_record *record,
                         const struct mproof_node_facts *facts)
{
    const struct mproof_counter_source *source = sources[index];
    mproof_metric_set wanted = metrics[index];
    for (int i = index + 1; i < SOURCES; i++)
        wanted = metrics[i] ? beside(wanted, sources[i]) : wanted;
    wanted &= ~counters->known;
    for (int i = 0; i < index; i++)
        wanted &= ~beside(metrics[i], source);
    wanted = without_foreign_errors(wanted);

    mproof_metric_set counted = metrics[index] = wanted ? source->start(record, facts, wanted) : 0;
    mproof_log(COUNTERS, INFO, "%s counts the metrics %lx", source->name, counted);
    MPROOF_ASSERT(!(counted & counters->known));
    if (!counted)
        source->stop(false);
    counters->known |= counted;
    if (source->pools_threads)
        counters->pooled |= counted;
    if (counted & FLOPS)
        counters->flops_source = source->flops_source;
    if (counted & DRAM_READS)
        counters->dram_source = source->dram_source;
}

static const char *why_no_flops(const struct mproof_node_facts *facts)
{
    if (mode_is("none"))
        return "MPROOF_COUNTERS is none";
    if (*facts->counters.why_no_flops)
        return facts->counters.why_no_flops;
    return tried_fallback ? "the software engine cannot run here" : "no hardware event is open";
}

static void explain_unknown(struct mproof_record *record, const struct mproof_node_facts *facts)
{
    if (!(counters->known & FLOPS))
        mproof_counters_note(record, "FLOPs are unknown%s: %s",
                             counters->known & ANY_TRAFFIC ? ""
                                                           : ", and ranks' bytes are not counted",
                             why_no_flops(facts));
    else if (!(counters->known & ANY_TRAFFIC))
        mproof_counters_note(record, "ranks' DRAM bytes are not counted: neither per-core events "
                                     "nor the cache model are in use");
    if (why_left_out)
        mproof_counters_note(record,
                             "functions, loops and cache levels are unknown: the software engine "
                             "is left out, because %s; MPROOF_COUNTERS=software gives them",
                             why_left_out);
}

bool mproof_sources_start(struct mproof_record *record, const struct mproof_node_facts *facts)
{
    counters = &record->counters;
    if (!mproof_counters_thread(record, getpid())) {
        mproof_counters_note(record, "FLOPs and bytes are unknown: shared memory is full");
        mproof_sources_stop(false);
        return false;
    }

    bool slowed = false;
    for (int i = SOURCES - 1; i >= 0; i--) {
        if (metrics[i])
            start_source(i, record, facts);
        slowed |= metrics[i] && sources[i]->disturbs;
    }
    explain_unknown(record, facts);
    for (int i = 0; i < SOURCES; i++)
        if (sources[i]->after_choice)
            sources[i]->after_choice(record, facts);
    return slowed;
}

void mproof_sources_stop(bool finalizing)
{
    for (int i = SOURCES - 1; i >= 0; i--) {
        if (metrics[i])
            sources[i]->stop(finalizing);
        metrics[i] = 0;
    }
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
    for (int i = SOURCES - 1; i >= 0; i--)
        if (metrics[i] && !sources[i]->update(next))
            return false;
    uint32_t rows = atomic_load_explicit(&counters->thread_count, memory_order_acquire);
    *totals = rows ? counters->threads[0].counts : (struct mproof_counts){0};
    if (rows > 1)
        add_other_threads(totals);
    return true;
}
