/* mproof compare: runs, or the node types of one run, side by side. */
#include <string.h>

#include "cli/runs.h"
#include "merge/comparison/compare.h"
#include "viz_export/data/formats.h"

typedef MPROOF_LIST(struct mproof_run) run_list;

static mproof_status add_types(const struct mproof_arguments *arguments,
                               const struct mproof_analysis *job, double percent, run_list *runs)
{
    if (job->types.count < 2 || !isnan(percent))
        return mproof_fail(MPROOF_ERR_USAGE, "%s needs a second profile to be compared with%s",
                           arguments->operands[0],
                           job->types.count < 2 ? ", or --project: it has only one node type" : "");
    for (size_t i = 0; i < job->types.count; i++) {
        const char *type = job->types.rows[i].dot.name;
        struct mproof_analysis *analysis;
        mproof_status status = mproof_input_analyse(arguments, job->whole, type, &analysis);
        if (status != MPROOF_OK)
            return status;
        MPROOF_APPEND(*runs, ((struct mproof_run){type, analysis, false}));
    }
    return MPROOF_OK;
}

static mproof_status add_projection(const char *path, run_list *runs)
{
    const struct mproof_analysis *measured = runs->rows[0].analysis;
    if (!measured->job.dot.bound)
        return mproof_fail(MPROOF_ERR_INPUT, "cannot project onto %s a run in which %s", path,
                           measured->job.dot.why_null);
    struct mproof_roofs_file file;
    mproof_status status = mproof_roofs_file_read(path, &file);
    if (status != MPROOF_OK)
        return status;
    struct mproof_run run = {mproof_kept_text("%s (projected)", basename(path)),
                             mproof_project(measured, &file), .projected = true};
    mproof_roofs_file_free(&file);
    if (!run.analysis)
        return mproof_fail(MPROOF_ERR_INPUT,
                           "%s: a projection needs a DRAM roof and a compute roof", path);
    MPROOF_APPEND(*runs, run);
    return MPROOF_OK;
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    struct mproof_page page;
    struct mproof_runs given;
    double percent = NAN;
    mproof_status status = mproof_input_page(arguments, &page);
    if (status == MPROOF_OK)
        status = mproof_argument_number(arguments, "threshold", 0, 1e6, &percent);
    if (status == MPROOF_OK)
        status = mproof_runs_read(arguments, &given);
    if (status != MPROOF_OK)
        return status;

    run_list *runs = mproof_kept_array(1, run_list);
    const char **projections = mproof_argument_list(arguments, "project");
    bool one_job = given.count == 1 && !*projections;
    if (one_job)
        status = add_types(arguments, given.rows->analysis, percent, runs);
    for (size_t i = 0; !one_job && i < given.count; i++)
        MPROOF_APPEND(*runs, given.rows[i]);
    while (status == MPROOF_OK && *projections)
        status = add_projection(*projections++, runs);
    if (status != MPROOF_OK)
        return status;

    const struct mproof_comparison *comparison =
        mproof_compare(runs->rows, runs->count, one_job, percent / 100);
    if (mproof_argument(arguments, "json"))
        mproof_json_comparison(stdout, comparison);
    else
        mproof_print_comparison(&page, comparison);
    fflush(stdout);
    if (comparison->regression)
        return mproof_fail(MPROOF_ERR_REGRESSION, "a run is not within %g%% of the time of %s",
                           percent, runs->rows->label);
    return MPROOF_OK;
}

const struct mproof_command mproof_compare_command = {
    .name = "compare",
    .operands = "PROFILE...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "set runs or node types side by side",
    .description =
        "Compares each profile with the first, as a whole and phase by phase, and says whether "
        "bandwidth, peak, balance, communication or the work itself explains a difference. Where "
        "the numbers of ranks differ, it adds the scaling efficiency.\n"
        "Given one profile of a job on mixed nodes, it compares the node types.",
    .example = "mproof compare zen5.h5 icelake.h5\n"
               "mproof compare run.h5 --project next-cluster.json\n"
               "mproof compare baseline.h5 new.h5 --threshold 5",
    .options =
        (const struct mproof_option[]){
            MPROOF_PAGE_OPTIONS,
            {"project", .value = "FILE",
             .help = "Add an estimate of the first run on the node type of this roofs file. May be "
                     "repeated."},
            {"threshold", .value = "PERCENT",
             .help = "Exit with 3 if the job, or a phase with at least 5% of its time, takes this "
                     "much longer than in the first run."},
            MPROOF_INPUT_OPTIONS,
            {0},
        },
    .run = run,
};
