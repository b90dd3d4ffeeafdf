/* Runs the steps of an analysis. */
#include "merge/analysis.h"

#include <stdlib.h>

#include "merge/advice/steps.h"
#include "merge/arithmetic.h"
#include "merge/statistics/roofline.h"
#include "merge/statistics/steps.h"

/* Its bytes stand at the DRAM level, but no roof of the job's applies to it. */
static void add_point(struct mproof_analysis *analysis, const char *name, double flops,
                      double bytes, double seconds)
{
    struct mproof_work work = {.limits = {{NAN, NAN, NAN, NAN, NAN}, NAN, NAN, NULL}};
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        work.counts[metric] = NAN;
    work.counts[MPROOF_FLOPS] = flops;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        work.bytes[level] = level == MPROOF_LEVEL_DRAM ? bytes : NAN;

    struct mproof_dot *dot = &analysis->points.rows[analysis->points.count++];
    mproof_work_place(&work, seconds, 0, dot);
    dot->name = name;
    dot->time_share = mproof_ratio(seconds, mproof_own_seconds(&analysis->job.dot));
    dot->dram_estimated = false;
    dot->why_null = "it was measured elsewhere";
}

static void add_points(struct mproof_analysis *analysis, const struct mproof_roofs_file *file)
{
    const struct mproof_profile *profile = analysis->profile;
    analysis->points.rows = mproof_workspace_array(
        analysis->workspace, profile->points.count + file->point_count, struct mproof_dot);
    for (size_t i = 0; i < profile->points.count; i++) {
        const struct mproof_point_row *point = &profile->points.rows[i];
        add_point(analysis, mproof_analysis_name(analysis, point->name), point->flops, point->bytes,
                  point->seconds);
    }
    for (size_t i = 0; i < file->point_count; i++) {
        const struct mproof_outside_point *point = &file->points[i];
        add_point(analysis, mproof_workspace_printable(analysis->workspace, point->name),
                  point->flops, point->bytes, point->seconds);
    }
}

static mproof_status run_steps(struct mproof_analysis *analysis,
                               const struct mproof_selection *selection,
                               const struct mproof_roofs_file *file)
{
    mproof_warn_of_endings(analysis);
    mproof_status status = mproof_select_nodes(analysis, selection);
    if (status != MPROOF_OK)
        return status;
    mproof_node_roofs_prepare(analysis, file);
    mproof_analyse_job(analysis);
    mproof_analyse_ranks(analysis);
    mproof_analyse_phases(analysis);
    mproof_analyse_code(analysis);
    mproof_analyse_calls(analysis);
    mproof_analyse_series(analysis);
    mproof_find_slow_nodes(analysis);
    add_points(analysis, file);
    mproof_warn_of_counts(analysis);
    mproof_warn_of_roofs(analysis);
    mproof_advise_on_kernels(analysis);
    mproof_advise_on_ranks(analysis);
    return mproof_select_rows(analysis, selection);
}

mproof_status mproof_analyse(const struct mproof_profile *profile,
                             const struct mproof_selection *selection, struct mproof_analysis **out)
{
    struct mproof_roofs_file file = {0};
    mproof_status status = MPROOF_OK;
    if (selection->roofs_path)
        status = mproof_roofs_file_read(selection->roofs_path, &file);
    if (status != MPROOF_OK)
        return status;

    struct mproof_analysis *analysis = mproof_allocate(1, sizeof(*analysis));
    analysis->profile = profile;
    analysis->workspace = mproof_allocate(1, sizeof(*analysis->workspace));
    status = run_steps(analysis, selection, &file);
    mproof_roofs_file_free(&file);
    if (status == MPROOF_OK)
        *out = analysis;
    else
        mproof_analysis_free(analysis);
    return status;
}

void mproof_analysis_free(struct mproof_analysis *analysis)
{
    if (!analysis)
        return;
    free(analysis->warnings.rows);
    mproof_workspace_free(analysis->workspace);
    free(analysis);
}
