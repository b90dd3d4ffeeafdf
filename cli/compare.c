/* mproof compare: runs, or the node types of one run, side by side. */
#include <math.h>
#include <stdlib.h>

#include "cli/runs.h"
#include "common/memory.h"
#include "merge/comparison/compare.h"
#include "viz_export/data/json.h"

struct request {
    const struct mproof_arguments *arguments;
    struct mproof_compare_options options;
    struct mproof_page page;
};

static mproof_status compare(const struct request *request, const struct mproof_run *runs,
                             size_t count)
{
    struct mproof_comparison *comparison;
    mproof_status status = mproof_compare(runs, count, &request->options, &comparison);
    if (status != MPROOF_OK)
        return status;
    if (mproof_argument(request->arguments, "json"))
        mproof_json_comparison(stdout, comparison);
    else
        mproof_print_comparison(&request->page, comparison);
    fflush(stdout);
    if (comparison->regression)
        status = mproof_fail(MPROOF_ERR_REGRESSION, "a run is not within %g%% of the time of %s",
                             100 * request->options.threshold, runs[0].label);
    mproof_comparison_free(comparison);
    return status;
}

static mproof_status compare_types(struct request *request, const struct mproof_input *input)
{
    size_t types = input->analysis->types.count, count = 0;
    if (types < 2 || !isnan(request->options.threshold))
        return mproof_fail(MPROOF_ERR_USAGE, "%s needs a second profile to be compared with%s",
                           request->arguments->operands[0],
                           types < 2 ? ", or --project: it has only one node type" : "");

    struct mproof_run *runs = mproof_allocate(types, sizeof(*runs));
    mproof_status status = MPROOF_OK;
    while (status == MPROOF_OK && count < types) {
        const char *type = input->analysis->types.rows[count].dot.name;
        struct mproof_analysis *analysis;
        status = mproof_input_analyse(request->arguments, input->profile, type, &analysis);
        if (status == MPROOF_OK)
            runs[count++] = (struct mproof_run){type, analysis};
    }
    request->options.one_job = true;
    if (status == MPROOF_OK)
        status = compare(request, runs, count);
    while (count)
        mproof_analysis_free((struct mproof_analysis *)runs[--count].analysis);
    free(runs);
    return status;
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    struct request request = {.arguments = arguments};
    double percent = NAN;
    mproof_status status = mproof_input_page(arguments, &request.page);
    if (status == MPROOF_OK)
        status = mproof_argument_number(arguments, "threshold", 0, 1e6, &percent);
    if (status != MPROOF_OK)
        return status;

    const char **projections = mproof_argument_list(arguments, "project");
    request.options.projections = projections;
    request.options.threshold = percent / 100;
    struct mproof_inputs inputs;
    status = mproof_inputs_read(arguments, &inputs);
    if (status == MPROOF_OK && inputs.count == 1 && !*projections)
        status = compare_types(&request, inputs.inputs);
    else if (status == MPROOF_OK)
        status = compare(&request, inputs.runs, inputs.count);
    mproof_inputs_free(&inputs);
    free(projections);
    return status;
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
