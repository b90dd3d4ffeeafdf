/* Samples running totals, and stores their differences. */
#include "agent/series.h"

#include <math.h>

void mproof_sample_add(struct mproof_series_sample *sample, const struct mproof_reading *total)
{
    const int64_t *counts = total->counts.of;
    sample->sums[MPROOF_SUM_FLOPS] += fmax(0, (double)counts[MPROOF_FLOPS]);
    sample->sums[MPROOF_SUM_DRAM_BYTES] += fmax(0, (double)counts[MPROOF_DRAM_READ_BYTES]) +
                                           fmax(0, (double)counts[MPROOF_DRAM_WRITE_BYTES]);
    sample->sums[MPROOF_SUM_TICKS] += (double)total->ticks;
    sample->sums[MPROOF_SUM_MPI_TICKS] += (double)total->mpi_ticks;
}

int64_t mproof_series_observe(struct mproof_series *series, const struct mproof_members *members,
                              int64_t now_ns)
{
    if (now_ns >= series->due_ns) {
        struct mproof_series_sample sample = {.ticks = mproof_ticks()};
        for (const struct mproof_member *member = members->rows;
             member < members->rows + members->count; member++)
            if (mproof_member_has_started(member)) {
                struct mproof_reading total;
                mproof_record_read_total(member->record, mproof_member_now(member), &total);
                mproof_sample_add(&sample, &total);
            }
        if (sample.sums[MPROOF_SUM_TICKS] > 0)
            series->samples[series->count++] = sample;
        if (series->count == MPROOF_SERIES_SAMPLES) {
            series->count /= 2;
            for (size_t i = 0; i < series->count; i++)
                series->samples[i] = series->samples[2 * i + 1];
            series->doublings++;
        }
        series->due_ns =
            now_ns + (MPROOF_FIRST_INTERVAL_MS * INT64_C(1000000) << series->doublings);
    }
    return (int64_t)MPROOF_FIRST_INTERVAL_MS << series->doublings;
}

/* NaN if any rank lacks the metric, and otherwise 0. */
static double unless_unknown(const struct mproof_profile *part, enum mproof_metric metric)
{
    for (size_t i = 0; i < part->ranks.count; i++)
        if (isnan(part->ranks.rows[i].counts[metric]))
            return NAN;
    return 0;
}

void mproof_series_store(const struct mproof_series *series, int64_t first_ticks,
                         struct mproof_series_sample last, double seconds_per_tick,
                         struct mproof_profile *part)
{
    /* A sample close to either end would leave a sliver whose rates are noise. */
    double margin_ticks = MPROOF_FIRST_INTERVAL_MS / 4e3 / seconds_per_tick;
    struct mproof_series_sample samples[MPROOF_SERIES_SAMPLES + 2] = {{.ticks = first_ticks}};
    size_t rows = 0;
    for (size_t i = 0; i < series->count; i++) {
        double ticks = (double)series->samples[i].ticks;
        if (ticks > (double)first_ticks + margin_ticks && ticks < (double)last.ticks - margin_ticks)
            samples[++rows] = series->samples[i];
    }
    samples[++rows] = last;
    /* The cache model may take back an estimate; the bytes then come off the intervals before. */
    for (size_t i = rows - 1; i > 0; i--)
        for (int sum = 0; sum < MPROOF_SUM_COUNT; sum++)
            samples[i].sums[sum] = fmin(samples[i].sums[sum], samples[i + 1].sums[sum]);

    double no_flops = unless_unknown(part, MPROOF_FLOPS),
           no_bytes = unless_unknown(part, MPROOF_DRAM_READ_BYTES) +
                      unless_unknown(part, MPROOF_DRAM_WRITE_BYTES);
    for (size_t i = 0; i < rows; i++) {
        const double *from = samples[i].sums, *to = samples[i + 1].sums;
        double start =
            mproof_storable_seconds((double)(samples[i].ticks - first_ticks) * seconds_per_tick);
        double end = mproof_storable_seconds((double)(samples[i + 1].ticks - first_ticks) *
                                             seconds_per_tick);
        double ticks = to[MPROOF_SUM_TICKS] - from[MPROOF_SUM_TICKS];
        *mproof_profile_add_series(part) = (struct mproof_series_row){
            .start_seconds = start,
            .seconds = end - start,
            .flops = to[MPROOF_SUM_FLOPS] - from[MPROOF_SUM_FLOPS] + no_flops,
            .dram_bytes = to[MPROOF_SUM_DRAM_BYTES] - from[MPROOF_SUM_DRAM_BYTES] + no_bytes,
            .mpi_share =
                ticks > 0 ? fmin(1, (to[MPROOF_SUM_MPI_TICKS] - from[MPROOF_SUM_MPI_TICKS]) / ticks)
                          : NAN,
        };
    }
}
