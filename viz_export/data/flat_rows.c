/* Makes one row at a time, so that a large table takes no memory. */
#include "viz_export/data/flat_rows.h"

#include "merge/statistics/roofline.h"

const void *mproof_make_rank_phase_row(const struct mproof_analysis *analysis, size_t index)
{
    static struct mproof_rank_phase made;
    made = mproof_analysis_rank_phase(analysis, index);
    return &made;
}

const void *mproof_make_roof_row(const struct mproof_analysis *analysis, size_t index)
{
    static const char *const origins[] = {
        [MPROOF_ROOF_MEASURED] = "measured",
        [MPROOF_ROOF_DISTURBED] = "disturbed",
        [MPROOF_ROOF_CUSTOM] = "custom",
    };
    static struct mproof_flat_roof made;
    const struct mproof_type *type = analysis->types.rows;
    for (; index >= type->roofs.count; type++)
        index -= type->roofs.count;
    const struct mproof_roof *roof = &type->roofs.rows[index];
    made = (struct mproof_flat_roof){
        .type = type->dot.name,
        .name = roof->name,
        .origin = origins[roof->origin],
        .cores = roof->cores,
        .gflops = roof->kind == MPROOF_ROOF_COMPUTE ? roof->rate : NAN,
        .gbytes_per_s = roof->kind == MPROOF_ROOF_COMPUTE ? NAN : roof->rate,
        .spread = roof->origin == MPROOF_ROOF_CUSTOM ? NAN : roof->spread,
        .node_share = mproof_node_share(&type->roofs, index),
    };
    return &made;
}

size_t mproof_count_roof_rows(const struct mproof_analysis *analysis)
{
    size_t count = 0;
    for (size_t i = 0; i < analysis->types.count; i++)
        count += analysis->types.rows[i].roofs.count;
    return count;
}

const void *mproof_make_message_row(const struct mproof_analysis *analysis, size_t index)
{
    static struct mproof_flat_message made;
    const struct mproof_message_row *row = &analysis->profile->messages.rows[index];
    made = (struct mproof_flat_message){row->from, row->to, row->messages, row->bytes};
    return &made;
}

/* Exact counts need no rows about extrapolation. */
static mproof_metric_set listed_metrics(const struct mproof_analysis *analysis)
{
    mproof_metric_set all = MPROOF_METRIC_BIT(MPROOF_METRIC_COUNT) - 1;
    return analysis->job.dot.flops_estimated ? all : all & ~MPROOF_EXTRAPOLATION_METRICS;
}

size_t mproof_count_listed_metrics(const struct mproof_analysis *analysis)
{
    return __builtin_popcountll(listed_metrics(analysis));
}

const void *mproof_make_count_row(const struct mproof_analysis *analysis, size_t row)
{
    static struct mproof_flat_count made;
    mproof_metric_set rest = listed_metrics(analysis);
    while (row--)
        rest &= rest - 1;
    int index = __builtin_ctzll(rest);
    const struct mproof_metric_info *metric = &mproof_metrics[index];
    made = (struct mproof_flat_count){metric->name, metric->unit, metric->meaning,
                                      analysis->job.counts[index]};
    return &made;
}

const void *mproof_make_thread_row(const struct mproof_analysis *analysis, size_t index)
{
    static struct mproof_flat_thread made;
    const struct mproof_thread_row *row = &analysis->profile->threads.rows[index];
    const struct mproof_rank_row *rank = &analysis->profile->ranks.rows[row->rank];
    made = (struct mproof_flat_thread){
        .rank = rank->rank,
        .thread = row->thread,
        .busy_seconds = row->busy_seconds,
        .wait_seconds = row->wait_seconds,
        .flops = row->counts[MPROOF_FLOPS],
        .l1_bytes = row->counts[MPROOF_L1_BYTES],
        .dram_bytes = mproof_bytes_at(row->counts, MPROOF_LEVEL_DRAM, rank->dram_source),
    };
    return &made;
}
