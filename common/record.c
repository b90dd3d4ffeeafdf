/* Reads a record that its rank may be changing, or may have been killed while changing. */
#include "common/record.h"

#include <string.h>

/* A rank that died in mid-update leaves its version odd for good, so a reader must give up. */
enum {
    READ_ATTEMPTS = 10000
};

static bool unchanged_since(const _Atomic uint32_t *version, uint32_t seen)
{
    atomic_thread_fence(memory_order_acquire);
    return seen % 2 == 0 && *version == seen;
}

static int64_t clamp(int64_t value, int64_t most)
{
    return value < 0 || most < 0 ? 0 : value > most ? most : value;
}

static void add(int64_t *sum, int64_t value)
{
    *sum = mproof_add_difference(*sum, value, 0);
}

static void finish(const struct mproof_record *record, struct mproof_reading *reading)
{
    if (record->follows_main) {
        reading->mpi_ticks =
            mproof_add_difference(reading->mpi_ticks, 0, reading->others_mpi_ticks);
        reading->wait_ticks =
            mproof_add_difference(reading->wait_ticks, 0, reading->others_wait_ticks);
        reading->others_mpi_ticks = reading->others_wait_ticks = 0;
    }
    /* The times of sampled and concurrent calls are estimates, and must not exceed the whole. */
    reading->ticks = clamp(reading->ticks, INT64_MAX);
    reading->mpi_ticks = clamp(reading->mpi_ticks, reading->ticks);
    reading->wait_ticks = clamp(reading->wait_ticks, reading->mpi_ticks);
}

const char *mproof_record_text(const struct mproof_record *record, mproof_record_string string)
{
    return string && string < MPROOF_RECORD_TEXT_BYTES ? record->text + string : "";
}

static void read_running_total(const struct mproof_record *record, int64_t now_ticks,
                               struct mproof_reading *total)
{
    mproof_record_read_times(record, now_ticks, total);
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        total->counts.of[metric] = mproof_add_difference(0, 0, record->left_out.counts.of[metric]);
    uint32_t threads = record->counters.thread_count;
    for (uint32_t thread = 0; thread < threads && thread < MPROOF_RECORD_THREADS; thread++)
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            add(&total->counts.of[metric], record->counters.threads[thread].counts.of[metric]);
}

void mproof_record_read_total(const struct mproof_record *record, int64_t now_ticks,
                              struct mproof_reading *total)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t version = record->version;
        if (record->is_frozen)
            *total = record->frozen;
        else
            read_running_total(record, now_ticks, total);
        if (unchanged_since(&record->version, version))
            break;
    }
    finish(record, total);
}

bool mproof_record_read_phase(const struct mproof_record *record, uint32_t phase,
                              const struct mproof_reading *total, struct mproof_reading *figures,
                              int64_t *calls)
{
    const struct mproof_record_phase *row = &record->phases[phase];
    if (row->kind != MPROOF_PHASE_MARKED)
        return false;

    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t version = row->version, opening = row->opening;
        *figures = row->closed;
        *calls = row->calls;
        /* A phase that began after `total` was read has nothing to add yet. */
        if (opening && opening <= MPROOF_RECORD_OPEN_PHASES &&
            record->openings[opening - 1].ticks <= total->ticks)
            mproof_reading_add_difference(figures, total, &record->openings[opening - 1]);
        if (unchanged_since(&row->version, version))
            break;
    }
    finish(record, figures);
    if (*calls == 0 && figures->ticks > 0)
        *calls = 1; /* a phase that began during a pause */
    return *calls > 0;
}

void mproof_record_read_site(const struct mproof_record *record, uint32_t site, int64_t now_ticks,
                             struct mproof_site_reading *figures)
{
    const struct mproof_record_site *row = &record->sites[site];
    *figures = (struct mproof_site_reading){.bytes = row->bytes, .ticks = row->ticks};
    memcpy(figures->sizes, row->sizes, sizeof figures->sizes);
    if (row->inside > 0) {
        if (record->state != MPROOF_RECORD_RUNNING)
            now_ticks = mproof_add_difference(
                mproof_add_difference(record->started_ticks, record->frozen.ticks, 0),
                record->left_out.ticks, 0);
        add(&figures->sizes[0], row->inside);
        add(&figures->ticks,
            clamp(mproof_add_difference(0, now_ticks, row->entered_ticks), INT64_MAX));
    }
    figures->wait_ticks = clamp(row->wait_ticks, figures->ticks);
    for (int bin = 0; bin < MPROOF_SITE_BINS; bin++)
        add(&figures->calls, figures->sizes[bin]);
}

mproof_record_string mproof_record_current_call(const struct mproof_record *record)
{
    const struct mproof_record_site *oldest = NULL;
    for (uint32_t site = 0, sites = record->site_count; site < sites && site < MPROOF_RECORD_SITES;
         site++) {
        const struct mproof_record_site *row = &record->sites[site];
        if (row->inside > 0 && (!oldest || row->entered_ticks < oldest->entered_ticks))
            oldest = row;
    }
    return oldest ? oldest->name : 0;
}
