/* Runs the steps of an analysis. */
#include "merge/analysis.h"

#include "merge/advice/steps.h"
#include "merge/statistics/miss_curves.h"
#include "merge/statistics/roofline.h"
#include "merge/statistics/steps.h"
#include "merge/tree/steps.h"

/* Its bytes stand at the DRAM level, but no roof of the job's applies to it. */
static void add_point(struct mproof_analysis *analysis, const char *name, double flops,
                      double bytes, double seconds)
{
    struct mproof_work work = {.limits = {{NAN, NAN, NAN, NAN, NAN}, NAN, .top_gflops = NAN}};
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        work.counts[metric] = NAN;
    work.counts[MPROOF_FLOPS] = flops;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        work.bytes[level] = level == MPROOF_LEVEL_DRAM ? bytes : NAN;

    struct mproof_dot dot = {.name = mproof_text_printable(name)};
    mproof_work_place(analysis, &work, seconds, 0, &dot);
    dot.dram_estimated = false;
    dot.why_null = "it was measured elsewhere";
    MPROOF_APPEND(analysis->points, dot);
}

static void add_points(struct mproof_analysis *analysis, const struct mproof_roofs_file *file)
{
    const struct mproof_profile *profile = analysis->profile;
    for (size_t i = 0; i < profile->points.count; i++) {
        const struct mproof_point_row *point = &profile->points.rows[i];
        add_point(analysis, mproof_profile_text(profile, point->name), point->flops, point->bytes,
                  point->seconds);
    }
    for (size_t i = 0; i < file->point_count; i++) {
        const struct mproof_outside_point *point = &file->points[i];
        add_point(analysis, point->name, point->flops, point->bytes, point->seconds);
    }
}

static const char *analyse(const struct mproof_profile *profile,
                           const struct mproof_selection *selection, bool is_brief,
                           struct mproof_analysis **out)
{
    struct mproof_workspace *workspace = mproof_kept_array(1, struct mproof_workspace);
    workspace->texts = mproof_kept_array(profile->strings->count, const char *);
    workspace->scratch = mproof_kept_array(3 * profile->ranks.count, double);
    workspace->progress = selection->progress;
    struct mproof_analysis *analysis = *out = mproof_kept_array(1, struct mproof_analysis);
    *analysis =
        (struct mproof_analysis){.profile = profile, .whole = profile, .workspace = workspace};

    mproof_warn_of_endings(analysis);
    const char *refusal = mproof_select_nodes(analysis, selection);
    if (refusal)
        return refusal;
    mproof_join_call_trees(analysis);
    if ((refusal = mproof_add_routine_phases(analysis, selection)))
        return refusal;
    mproof_node_roofs_prepare(analysis, &selection->roofs);
    mproof_analyse_job(analysis);
    mproof_analyse_ranks(analysis);
    mproof_analyse_phases(analysis);
    mproof_analyse_time_split(analysis);
    mproof_analyse_code(analysis);
    mproof_analyse_call_tree(analysis);
    mproof_analyse_libraries(analysis);
    mproof_find_phase_functions(analysis);
    if (!is_brief)
        mproof_analyse_miss_curves(analysis);
    mproof_analyse_calls(analysis);
    mproof_tell_names_apart(analysis);
    mproof_analyse_devices(analysis);
    if (!is_brief)
        mproof_analyse_series(analysis);
    mproof_find_slow_nodes(analysis);
    add_points(analysis, &selection->roofs);
    mproof_warn_of_counts(analysis);
    mproof_warn_of_missing_names(analysis);
    mproof_warn_of_roofs(analysis);
    mproof_advise_on_kernels(analysis);
    mproof_advise_on_devices(analysis);
    mproof_advise_on_builds(analysis);
    mproof_advise_on_time(analysis);
    mproof_advise_on_ranks(analysis);
    return mproof_select_rows(analysis, selection);
}

const char *mproof_analyse(const struct mproof_profile *profile,
                           const struct mproof_selection *selection, struct mproof_analysis **out)
{
    return analyse(profile, selection, false, out);
}

const struct mproof_analysis *mproof_analyse_briefly(const struct mproof_profile *profile)
{
    struct mproof_analysis *analysis;
    analyse(profile, &(struct mproof_selection){0}, true, &analysis);
    return analysis;
}
