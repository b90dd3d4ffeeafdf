/* mproof compare: runs, or the node types of one run, side by side. */
#include <string.h>

#include "cli/runs.h"
#include "merge/comparison/compare.h"
#include "viz_export/data/formats.h"

typedef MPROOF_LIST(struct mproof_run) run_list;

/* One for each node type in the file. */
static mproof_status add_projections(const char *path, run_list *runs)
{
    const struct mproof_analysis *measured = runs->rows[0].analysis;
    if (!measured->job.dot.bound)
        return mproof_fail(MPROOF_ERR_INPUT, "cannot project onto %s a run in which %s", path,
                           measured->job.dot.why_null);
    struct mproof_roofs_file file;
    mproof_status status = mproof_roofs_file_read(path, &file);
    if (status != MPROOF_OK)
        return status;
    size_t before = runs->count;
    for (size_t i = 0; i < file.section_count; i++) {
        struct mproof_roofs_section type;
        if (!mproof_roofs_file_node_type(&file, i, &type))
            continue;
        const char *label = mproof_kept_text("%s: %s (projected)", basename(path), type.roofs.type);
        if (type.roofs.count || type.roofs.caches[MPROOF_LEVEL_L2].bytes ||
            type.roofs.caches[MPROOF_LEVEL_L3].bytes)
            MPROOF_APPEND(*runs, mproof_project(measured, &type, label));
        mproof_roofs_free(&type.roofs);
    }
    mproof_roofs_file_free(&file);
    if (runs->count == before + 1)
        runs->rows[before].label = mproof_kept_text("%s (projected)", basename(path));
    if (runs->count == before)
        return mproof_fail(MPROOF_ERR_INPUT, "%s: a projection needs some roofs or cache sizes",
                           path);
    return MPROOF_OK;
}

static mproof_status compare(const struct mproof_arguments *arguments, double percent,
                             const struct mproof_comparison **out)
{
    struct mproof_runs given;
    mproof_status status = mproof_runs_read(arguments, &given);
    if (status != MPROOF_OK)
        return status;
    const char **projections = mproof_argument_list(arguments, "project");
    if (given.count == 1 && !*projections) {
        bool is_mixed = given.rows->analysis->types.count > 1;
        if (is_mixed && isnan(percent))
            return mproof_runs_compare_types(arguments, given.rows->analysis, out);
        return mproof_fail(MPROOF_ERR_USAGE, "%s needs a second profile to be compared with%s",
                           arguments->operands[0],
                           is_mixed ? "" : ", or --project: it has only one node type");
    }

    run_list *runs = mproof_kept_array(1, run_list);
    for (size_t i = 0; i < given.count; i++)
        MPROOF_APPEND(*runs, given.rows[i]);
    while (status == MPROOF_OK && *projections)
        status = add_projections(*projections++, runs);
    if (status == MPROOF_OK)
        *out = mproof_compare(runs->rows, runs->count, false, percent / 100);
    return status;
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    struct mproof_page page;
    const struct mproof_comparison *comparison = NULL;
    double percent = NAN;
    mproof_status status = mproof_input_page(arguments, &page);
    if (status == MPROOF_OK)
        status = mproof_argument_number(arguments, "threshold", 0, 1e6, &percent);
    if (status == MPROOF_OK)
        status = compare(arguments, percent, &comparison);
    if (status != MPROOF_OK)
        return status;

    if (mproof_argument(arguments, "json"))
        mproof_json_comparison(stdout, comparison);
    else
        mproof_print_comparison(&page, comparison);
    fflush(stdout);
    if (comparison->regression)
        return mproof_fail(MPROOF_ERR_REGRESSION, "a run is not within %g%% of the time of %s",
                           percent, comparison->runs.rows->label);
    return MPROOF_OK;
}

const struct mproof_command mproof_compare_command = {
    .name = "compare",
    .operands = "PROFILE...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "set runs or node types side by side",
    .description =
        "Compares each profile with the first: as a whole, and by phase, function and library. It "
        "says whether bandwidth, peak, balance, communication or the work itself explains a "
        "difference. Three or more numbers of ranks give a scaling series.\n"
        "Given one profile of a job on mixed nodes, it compares the node types.",
    .example = "mproof compare zen5.h5 icelake.h5\n"
               "mproof compare run.h5 --project next-cluster.json\n"
               "mproof compare baseline.h5 new.h5 --threshold 5",
    .options =
        (const struct mproof_option[]){
            MPROOF_PAGE_OPTIONS,
            {"project", .value = "FILE",
             .help = "Add an estimate, with a range, of the first run on the roofs and caches of "
                     "this file. May be "
                     "repeated."},
            {"threshold", .value = "PERCENT",
             .help = "Exit with 3 if the job, or a phase with at least 5% of its time, takes this "
                     "much longer than in the first run."},
            MPROOF_INPUT_OPTIONS,
            {0},
        },
    .run = run,
};
