/* The run over time: each node's own intervals, and their sum on one even grid. */
#include <sys/param.h>

#include "merge/statistics/steps.h"

enum {
    MOST_INTERVALS = 400
};

/* Nodes leave MPI_Init together, so a larger gap than this is a difference between clocks. */
#define LONGEST_START_GAP_SECONDS 1.0

static void list_node_intervals(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    double first_start = NAN;
    for (size_t i = 0; i < profile->nodes.count; i++)
        first_start = fmin(first_start, profile->nodes.rows[i].started_seconds);

    analysis->node_series.rows = mproof_kept_array(profile->series.count, struct mproof_interval);
    for (size_t i = 0; i < profile->series.count; i++) {
        const struct mproof_series_row *row = &profile->series.rows[i];
        double gap = profile->nodes.rows[row->node].started_seconds - first_start;
        if (!(row->seconds > 0) || !isfinite(row->start_seconds + row->seconds))
            continue;
        analysis->node_series.rows[analysis->node_series.count++] = (struct mproof_interval){
            .node = analysis->nodes.rows[row->node].dot.name,
            .node_row = row->node,
            .start_seconds = row->start_seconds + (gap < LONGEST_START_GAP_SECONDS ? gap : 0),
            .seconds = row->seconds,
            .gflops = row->flops / row->seconds / 1e9,
            .dram_gbytes_per_s = row->dram_bytes / row->seconds / 1e9,
            .mpi_share = row->mpi_share,
        };
    }
}

/* `ranks_present` gathers, for each interval of the grid, the weight of its MPI shares. */
static void spread_over_grid(struct mproof_analysis *analysis, const struct mproof_interval *part,
                             double step, double *ranks_present)
{
    double ranks = analysis->nodes.rows[part->node_row].balance.ranks;
    double start = part->start_seconds / step, end = start + part->seconds / step;
    for (size_t i = (size_t)start; i < analysis->series.count && (double)i < end; i++) {
        struct mproof_interval *sum = &analysis->series.rows[i];
        double overlap = fmin(end, (double)i + 1) - fmax(start, (double)i);
        sum->gflops += part->gflops * overlap;
        sum->dram_gbytes_per_s += part->dram_gbytes_per_s * overlap;
        sum->mpi_share += part->mpi_share * overlap * ranks;
        ranks_present[i] += overlap * ranks;
    }
}

void mproof_analyse_series(struct mproof_analysis *analysis)
{
    list_node_intervals(analysis);
    const struct mproof_interval *parts = analysis->node_series.rows;
    double end = 0;
    for (size_t i = 0; i < analysis->node_series.count; i++)
        end = fmax(end, parts[i].start_seconds + parts[i].seconds);
    size_t count = MIN(howmany(analysis->node_series.count, analysis->nodes.count), MOST_INTERVALS);
    double step = mproof_ratio(end, (double)count);
    if (!isnormal(step))
        return;

    analysis->series.count = count;
    analysis->series.rows = mproof_kept_array(count, struct mproof_interval);
    double *ranks_present = mproof_kept_array(count, double);
    for (size_t i = 0; i < analysis->node_series.count; i++)
        spread_over_grid(analysis, &parts[i], step, ranks_present);
    for (size_t i = 0; i < count; i++) {
        struct mproof_interval *interval = &analysis->series.rows[i];
        interval->start_seconds = (double)i * step;
        interval->seconds = step;
        interval->mpi_share = mproof_ratio(interval->mpi_share, ranks_present[i]);
        if (!ranks_present[i])
            interval->gflops = interval->dram_gbytes_per_s = NAN;
    }
}
