/* mproof merge: the answers, as text or as JSON. */
#include "cli/input.h"
#include "viz_export/data/formats.h"
#include "viz_export/text/print.h"

static mproof_status run(const struct mproof_arguments *arguments)
{
    struct mproof_page page;
    struct mproof_input input;
    mproof_status status = mproof_input_page(arguments, &page);
    if (status == MPROOF_OK)
        status =
            mproof_input_read(arguments, arguments->operands, arguments->operand_count, &input);
    if (status != MPROOF_OK)
        return status;

    const char *output = mproof_argument(arguments, "output");
    if (output)
        status = mproof_profile_write(input.profile, output);
    if (status == MPROOF_OK && mproof_argument(arguments, "json"))
        mproof_json_analysis(stdout, input.analysis);
    else if (status == MPROOF_OK)
        mproof_print_analysis(&page, input.analysis);
    return status;
}

const struct mproof_command mproof_merge_command = {
    .name = "merge",
    .operands = "PROFILE...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "show a job's roofline, load imbalance and advice",
    .description =
        "Shows how fast the job, each node, phase, function and loop ran, which roof bounds it, "
        "how evenly the ranks were loaded, and what is most worth changing.\n"
        "A PROFILE is the file that a job left, one of its nodes' parts, or a folder of parts. "
        "Several must belong to one job. For a job that was killed or still runs, give the path "
        "that its profile would have had.",
    .example = "mproof merge run.h5\n"
               "mproof merge run.h5 --phase 'solve*' --min-self 1 --json\n"
               "mproof merge parts/*.h5 -o run.h5",
    .options =
        (const struct mproof_option[]){
            MPROOF_PAGE_OPTIONS,
            {"output", 'o', "FILE",
             .help = "Also join the parts into this one profile, unfiltered."},
            MPROOF_INPUT_OPTIONS,
            {0},
        },
    .run = run,
};
