/* The table of series, and the record's rows of arrivals. */
#include "wrapper/rank/arrivals.h"

#include "wrapper/rank/phases.h"
#include "wrapper/rank/timeline.h"

enum {
    LONGEST_SEARCH = 8,
    MOST_OF_ONE_CALL = 64, /* a halo exchange with 26 neighbours has 52 */
};

struct mproof_series mproof_series[1 << MPROOF_SERIES_BITS];
MPROOF_THREAD_LOCAL int mproof_arrivals_kept;
/* Not thread-local: under LD_AUDIT the loader has only about 2 KB of that for a preloaded library.
 */
static struct mproof_operation kept_by_slot[MPROOF_THREAD_SLOTS][MOST_OF_ONE_CALL];

/* No series is ever removed, so each is counted either from its start or not at all. */
struct mproof_series *mproof_series_add(uint64_t name)
{
    uint64_t first = mproof_hash_bucket(name, MPROOF_SERIES_BITS);
    for (int i = 0; i < LONGEST_SEARCH; i++) {
        struct mproof_series *series = &mproof_series[(first + i) % (1 << MPROOF_SERIES_BITS)];
        uint64_t found = series->name;
        if (found == name ||
            (!found &&
             (atomic_compare_exchange_strong(&series->name, &found, name) || found == name)))
            return series;
    }
    return NULL;
}

void mproof_arrivals_keep(struct mproof_operation operation)
{
    if (mproof_arrivals_kept < MOST_OF_ONE_CALL && mproof_mpi_state->slot != MPROOF_SHARED_SLOT)
        kept_by_slot[mproof_mpi_state->slot][mproof_arrivals_kept++] = operation;
}

void mproof_arrivals_record(const struct mproof_site *site, struct mproof_record_arrival call)
{
    struct mproof_record *record = mproof_record;
    const struct mproof_operation *kept = kept_by_slot[mproof_mpi_state->slot];
    int count = mproof_arrivals_kept;
    mproof_arrivals_kept = 0;
    if (site == &mproof_no_site || record->arrival_count + count > MPROOF_RECORD_ARRIVALS ||
        !mproof_timeline_take())
        return;
    call.site = site->row - record->sites;
    call.phase = mproof_phases_innermost();
    call.is_ranks_time = !record->follows_main || mproof_mpi_state->slot == MPROOF_MAIN_SLOT;
    struct mproof_record_arrival *rows = &record->arrivals[record->arrival_count];
    if (record->arrival_count + count <= MPROOF_RECORD_ARRIVALS &&
        mproof_recording_reserve(rows, count * sizeof *rows)) {
        for (int i = 0; i < count; i++) {
            rows[i] = call;
            rows[i].operation = mproof_hash_add(mproof_hash_add(0, kept[i].series), kept[i].number);
            rows[i].posted_ticks = kept[i].posted_ticks;
            rows[i].number = kept[i].number;
            rows[i].stride = mproof_operation_stride(kept[i].number);
            rows[i].members = kept[i].members;
        }
        record->arrival_count += count;
    }
    mproof_timeline_release();
}
