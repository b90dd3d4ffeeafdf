/* A part's time in MPI, its calls, summed over the node by call site, and its messages. */
#include <math.h>
#include <stdlib.h>

#include "agent/part_arrivals.h"
#include "common/memory.h"

_Static_assert((int)MPROOF_SITE_BINS == (int)MPROOF_SIZE_BINS, "a record's bins are a profile's");

/* Less than this is noise. */
#define LEAST_DOUBT_SECONDS 0.02
/*
 * A rank's time in MPI is unknown if other threads worked during it for this share of the run, or
 * if the main thread slept for that one while others called MPI.
 */
#define OVERLAP_SHARE 0.1
#define ASLEEP_SHARE 0.2

/* A thread that worked for longer than its rank was outside MPI did so while another was inside. */
static double overlap_seconds(const struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank)
{
    const struct mproof_record_counters *counters = &rank->record->counters;
    double outside = mproof_part_seconds(builder, rank->total.ticks - rank->total.mpi_ticks);
    bool others_count = rank->record->others_clock && !rank->record->follows_main;
    double overlap = 1e-9 * ((double)rank->record->overlap_ns +
                             (others_count ? (double)rank->record->others_overlap_ns : 0));
    /* The last row may be shared. */
    uint32_t threads = mproof_at_most(counters->thread_count, MPROOF_RECORD_THREADS - 1);
    /* A thread cannot overlap its own calls: any excess is a spin that the engine took for work. */
    uint32_t first = others_count ? 0 : 1;
    if (rank->known & ~counters->pooled & MPROOF_METRIC_BIT(MPROOF_THREAD_BUSY_NS))
        for (uint32_t i = first; i < threads; i++)
            overlap =
                fmax(overlap, 1e-9 * (double)counters->threads[i].counts.of[MPROOF_THREAD_BUSY_NS] -
                                  outside);
    return fmin(overlap, mproof_part_seconds(builder, rank->total.mpi_ticks));
}

/* For how long the main thread may have waited for those whose time in MPI is left out. */
static double asleep_seconds(const struct mproof_part_builder *builder,
                             const struct mproof_part_rank *rank)
{
    const struct mproof_record *record = rank->record;
    const int64_t *first = record->first_accounts.of, *last = record->last_accounts.of;
    if (!record->follows_main || !record->last_accounts.ticks || last[MPROOF_ACCOUNT_RUN_NS] < 0)
        return 0;
    /* Inside MPI it may have slept too, while another thread polled for both. */
    double seconds = mproof_part_seconds(builder, rank->total.ticks - rank->total.mpi_ticks);
    double ran_ns = (double)last[MPROOF_ACCOUNT_RUN_NS] - (double)first[MPROOF_ACCOUNT_RUN_NS];
    seconds -=
        1e-9 * (ran_ns * (1 + builder->stolen_share) + (double)last[MPROOF_ACCOUNT_QUEUED_NS] -
                (double)first[MPROOF_ACCOUNT_QUEUED_NS]);
    int64_t others_ticks = mproof_mpi_clock_ticks(record->others_clock, rank->now_ticks);
    return fmin(seconds, mproof_part_seconds(builder, others_ticks));
}

bool mproof_part_check_mpi_time(struct mproof_part_builder *builder,
                                const struct mproof_part_rank *rank)
{
    double seconds = mproof_part_seconds(builder, rank->total.ticks);
    const char *why = NULL;
    if (overlap_seconds(builder, rank) > fmax(OVERLAP_SHARE * seconds, LEAST_DOUBT_SECONDS))
        why =
            "time in MPI and balance are unknown: some threads worked while another was inside MPI";
    else if (asleep_seconds(builder, rank) > fmax(ASLEEP_SHARE * seconds, LEAST_DOUBT_SECONDS))
        why = "time in MPI and balance are unknown: several threads were inside MPI at once, and "
              "the main one slept for much of the run";
    if (why)
        mproof_part_warn(builder->part, why, builder->part->ranks.rows[rank->row].rank);
    return !why;
}

struct mproof_times mproof_part_times(const struct mproof_part_builder *builder,
                                      const struct mproof_part_rank *rank,
                                      const struct mproof_reading *reading)
{
    double unless_unknown = rank->mpi_time_known ? 0 : NAN;
    return (struct mproof_times){mproof_part_seconds(builder, reading->ticks),
                                 mproof_part_seconds(builder, reading->mpi_ticks) + unless_unknown,
                                 mproof_part_seconds(builder, reading->wait_ticks) +
                                     unless_unknown};
}

static struct mproof_location locate(struct mproof_part_builder *builder,
                                     const struct mproof_record *record, struct mproof_place place)
{
    if (!place.object && !place.address)
        return (struct mproof_location){0};
    struct mproof_object *object = mproof_part_object(builder, record, place);
    struct mproof_source_line source = mproof_symbols_line(object, place.address);
    return (struct mproof_location){
        .function = mproof_profile_intern(builder->part,
                                          mproof_symbols_function(object, place.address).name),
        .object = mproof_profile_intern(builder->part, mproof_symbols_object_name(object)),
        .file = mproof_profile_intern(builder->part, source.file),
        .line = source.line,
    };
}

static struct mproof_call_row *row_of_site(struct mproof_part_builder *builder,
                                           const struct mproof_record *record, uint32_t site)
{
    struct {
        mproof_text name;
        struct mproof_location site;
    } key = {mproof_part_text(builder, record, record->sites[site].name),
             locate(builder, record, record->sites[site].place)};
    uint32_t row = mproof_keys_number(&builder->calls, &key, sizeof(key));
    if (row == builder->part->calls.count)
        *mproof_profile_add_call(builder->part) =
            (struct mproof_call_row){.name = key.name, .site = key.site};
    return &builder->part->calls.rows[row];
}

void mproof_part_add_calls(struct mproof_part_builder *builder, const struct mproof_part_rank *rank)
{
    /* This is read first, so that the sites' totals include all of these calls. */
    uint32_t arrivals = mproof_at_most(rank->record->arrival_count, MPROOF_RECORD_ARRIVALS);
    uint32_t count = mproof_at_most(rank->record->site_count, MPROOF_RECORD_SITES);
    struct mproof_site_total *totals = mproof_allocate(count, sizeof(*totals));
    for (uint32_t site = 0; site < count; site++) {
        struct mproof_site_reading figures;
        mproof_record_read_site(rank->record, site, rank->now_ticks, &figures);
        totals[site].call = MPROOF_NO_ROW;
        if (figures.calls <= 0 && figures.bytes <= 0)
            continue;
        struct mproof_call_row *row = row_of_site(builder, rank->record, site);
        totals[site] = (struct mproof_site_total){
            row - builder->part->calls.rows, mproof_part_seconds(builder, figures.ticks),
            mproof_part_seconds(builder, figures.ticks - figures.wait_ticks)};
        row->calls += fmax(0, (double)figures.calls);
        row->bytes += fmax(0, (double)figures.bytes);
        row->seconds += mproof_part_seconds(builder, figures.ticks);
        row->wait_seconds += mproof_part_seconds(builder, figures.wait_ticks);
        for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++)
            row->sizes[bin] += (double)figures.sizes[bin];
    }
    mproof_part_add_arrivals(builder, rank, arrivals, totals, count);
    free(totals);
}

void mproof_part_finish_calls(struct mproof_profile *part)
{
    for (size_t i = 0; i < part->calls.count; i++)
        for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++)
            part->calls.rows[i].sizes[bin] = fmax(0, part->calls.rows[i].sizes[bin]);
}

void mproof_part_add_messages(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank)
{
    uint32_t world_size = builder->part->world_size;
    uint32_t count = mproof_at_most(rank->record->message_count, MPROOF_RECORD_MESSAGES);
    for (uint32_t i = 0; i < count; i++) {
        struct mproof_record_message message = rank->record->messages[i];
        if ((uint32_t)message.from >= world_size || (uint32_t)message.to >= world_size ||
            message.messages <= 0)
            continue;
        struct mproof_message_row *row = mproof_profile_add_message(builder->part);
        row->from = (uint32_t)message.from;
        row->to = (uint32_t)message.to;
        row->messages = (double)message.messages;
        row->bytes = fmax(0, (double)message.bytes);
    }
}
