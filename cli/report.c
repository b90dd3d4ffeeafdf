/* mproof report: one offline HTML page. */
#include <string.h>
#include <sys/stat.h>

#include "cli/output.h"
#include "cli/runs.h"
#include "common/memory.h"

/* The profile's name with .html, in the current directory. */
static const char *default_path(const char *profile)
{
    const char *name = basename(profile);
    size_t length = strlen(name);
    if (length > 3 && !strcmp(name + length - 3, ".h5"))
        length -= 3;
    return length ? mproof_kept_text("%.*s.html", (int)length, name) : "report.html";
}

/* The options that narrow the analysis, as they were given; NULL if there are none. */
static const char *describe_filters(const struct mproof_arguments *arguments)
{
    static const char *const names[] = {"node", "type", "phase", "min-self", "min-total"};
    const char *text = NULL;
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        for (const char **value = mproof_argument_list(arguments, names[i]); *value; value++)
            text = mproof_kept_text("%s%s--%s %s", text ?: "", text ? " " : "", names[i], *value);
    return text;
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    const char *folder = mproof_argument(arguments, "source-dir");
    struct stat about;
    if (folder && (stat(folder, &about) != 0 || !S_ISDIR(about.st_mode)))
        return mproof_fail(MPROOF_ERR_INPUT, "%s is not a folder", folder);

    struct mproof_export report = {.with_source = folder || mproof_argument(arguments, "source"),
                                   .source_folder = folder};
    const char *given = mproof_argument(arguments, "output");
    const char *path = given ?: default_path(arguments->operands[0]);
    mproof_status status = mproof_runs_read(arguments, &report.runs);
    report.filters = describe_filters(arguments);
    if (status == MPROOF_OK && report.runs.count == 1 &&
        report.runs.rows->analysis->types.count > 1)
        status = mproof_runs_compare_types(arguments, report.runs.rows->analysis, &report.of_types);
    if (status == MPROOF_OK)
        status = mproof_output_write(path, mproof_report_write, &report);
    if (status == MPROOF_OK && !given)
        mproof_say("wrote %s", path);
    return status;
}

static const struct mproof_option options[] = {
    {"output", 'o', "FILE",
     .help = "Where to write; - is standard output. Default: the profile's name with .html."},
    {"source", .help = "Include the source lines of functions and loops, from the paths that the "
                       "profile records."},
    {"source-dir", .value = "DIR", .help = "The same, but read only files under this folder."},
    MPROOF_INPUT_OPTIONS,
    {0},
};

const struct mproof_command mproof_report_command = {
    .name = "report",
    .operands = "PROFILE...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "write an interactive page that works offline",
    .description =
        "Writes one HTML file with the roofline, the advice, the hot spots, the balance, "
        "the MPI calls and the time series. It loads nothing from the network.\n"
        "Several profiles are laid over each other on the roofline and compared; the "
        "rest of the page describes the first.",
    .example = "mproof report run.h5 -o run.html\n"
               "mproof report before.h5 after.h5 --source -o tuning.html",
    .options = options,
    .run = run,
};
