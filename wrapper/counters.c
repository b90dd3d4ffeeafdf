/* Chooses the sources of FLOPs and bytes, and sums what they count. */
#include "wrapper/counters.h"

#include <unistd.h>

#include "common/settings.h"

static struct mproof_record_counters *counters;
static bool engine_runs;

static bool engine_allowed(void)
{
    return mproof_setting_is(MPROOF_SETTING_COUNTERS, "auto") ||
           mproof_setting_is(MPROOF_SETTING_COUNTERS, "software");
}

void mproof_counters_prepare(void)
{
    if (engine_allowed())
        mproof_engine_source.prepare();
}

void mproof_counters_start(struct mproof_record *record, const struct mproof_node_facts *facts)
{
    counters = &record->counters;
    if (!engine_allowed() || !mproof_counters_thread(record, getpid()))
        return;
    counters->known = mproof_engine_source.start(record, facts, ~(mproof_metric_set)0);
    engine_runs = counters->known != 0;
    if (counters->known & MPROOF_METRIC_BIT(MPROOF_FLOPS))
        counters->flops_source = MPROOF_SOURCE_SOFTWARE;
    if (counters->known & MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES))
        counters->dram_source = MPROOF_SOURCE_MODEL;
}

void mproof_counters_stop(void)
{
    if (engine_runs)
        mproof_engine_source.stop();
    engine_runs = false;
}

bool mproof_counters_read(struct mproof_stretch next, struct mproof_counts *totals)
{
    if (engine_runs && !mproof_engine_source.update(next))
        return false;
    uint32_t rows = atomic_load_explicit(&counters->thread_count, memory_order_acquire);
    *totals = rows ? counters->threads[0].counts : (struct mproof_counts){0};
    for (uint32_t row = 1; row < rows; row++)
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            totals->of[metric] += counters->threads[row].counts.of[metric];
    return true;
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
