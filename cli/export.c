/* mproof export: works out what to write, and in which format, from options and the file name. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/runs.h"
#include "common/memory.h"
#include "common/suggest.h"
#include "viz_export/data/tables.h"

struct request {
    const char *path;
    bool all;
    struct mproof_export export;
};

static bool has_extension(const char *path, const struct mproof_export_format *format)
{
    for (size_t i = 0; i < sizeof(format->extensions) / sizeof(*format->extensions); i++) {
        const char *extension = format->extensions[i];
        if (extension && strlen(path) >= strlen(extension) &&
            !strcasecmp(path + strlen(path) - strlen(extension), extension))
            return true;
    }
    return false;
}

static mproof_status choose_format(const struct mproof_arguments *arguments,
                                   struct request *request)
{
    const char *name = mproof_argument(arguments, "format");
    bool to_file = request->path && strcmp(request->path, "-") != 0;
    if (!name && (!to_file || request->all))
        name = mproof_argument(arguments, "table") ? "csv" : "svg";
    const struct mproof_export_format *format = mproof_export_formats;
    while (format->name &&
           !(name ? !strcmp(format->name, name) : has_extension(request->path, format)))
        format++;
    request->export.format = format;
    if (!format->name)
        return mproof_fail(MPROOF_ERR_USAGE,
                           "cannot tell the format of %s: end it in .svg, .png, .pdf, .csv, .json, "
                           ".gp or .trace.json, or use --format; mproof report writes HTML",
                           request->path);
    if (!format->write && !format->canvas)
        return mproof_fail(MPROOF_ERR_USAGE, "this mproof was built without cairo, which %s needs",
                           format->name);
    if (!to_file && (request->all || (format->binary && isatty(STDOUT_FILENO))))
        return mproof_fail(MPROOF_ERR_USAGE, "name the %s to write with -o",
                           request->all ? "folder" : "file");
    return MPROOF_OK;
}

/* The format's own spelling of a chart's or table's name, or else a suggestion in `meant`. */
static const char *find_name(const struct mproof_export_format *format,
                             struct mproof_suggestion *meant)
{
    const char *name;
    for (size_t i = 0; (name = mproof_export_name(format, i)); i++) {
        if (strlen(name) == meant->length && !strncasecmp(name, meant->typed, meant->length))
            break;
        mproof_suggestion_offer(meant, name);
    }
    return name;
}

static mproof_status choose_name(const struct mproof_arguments *arguments, struct request *request)
{
    bool tables = request->export.format->holds_tables;
    const char *kind = tables ? "table" : "chart", *other = tables ? "chart" : "table";
    if (mproof_argument(arguments, other))
        return mproof_fail(MPROOF_ERR_USAGE, "%s holds a %s, so --%s does not apply",
                           request->export.format->name, kind, other);
    const char *given = mproof_argument(arguments, kind);
    if (given && request->all)
        return mproof_fail(MPROOF_ERR_USAGE, "give either --%s or --all", kind);
    const char *word = given ?: request->path ? basename(request->path) : "";
    struct mproof_suggestion meant = {.typed = word, .length = strcspn(word, given ? "" : ".")};
    request->export.name = find_name(request->export.format, &meant);
    if (!given || request->export.name)
        return MPROOF_OK;
    if (meant.best)
        return mproof_fail(MPROOF_ERR_USAGE, "there is no %s \"%s\"; did you mean \"%s\"?", kind,
                           given, meant.best);
    return mproof_fail(MPROOF_ERR_USAGE, "there is no %s \"%s\" as %s; see mproof export --help",
                       kind, given, request->export.format->name);
}

static int find_choice(const struct mproof_choice *choices, const char *word, int otherwise)
{
    int index = 0;
    while (word && strcmp(choices[index].word, word) != 0)
        index++;
    return word ? index : otherwise;
}

static mproof_status write_folder(const char *folder, struct mproof_export *export)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return mproof_fail(MPROOF_ERR_SYSTEM, "cannot make %s: %s", folder, strerror(errno));
    mproof_status status = MPROOF_OK;
    for (size_t i = 0;
         status == MPROOF_OK && (export->name = mproof_export_name(export->format, i)); i++) {
        const char *path =
            mproof_kept_text("%s/%s%s", folder, export->name, export->format->extensions[0]);
        status = mproof_output_write(path, mproof_export_write, export);
    }
    return status;
}

static bool holds_several_runs(const struct mproof_arguments *arguments,
                               const struct request *request)
{
    if (request->all || request->export.format->holds_tables)
        return !request->all && !mproof_argument(arguments, "table");
    const char *name = request->export.name ?: mproof_export_name(request->export.format, 0);
    return !strcmp(name, "roofline") && request->export.scope == MPROOF_SCOPE_TYPES;
}

static mproof_status write_request(const struct mproof_arguments *arguments,
                                   struct request *request)
{
    struct mproof_export *export = &request->export;
    export->scope = find_choice(mproof_scopes, mproof_argument(arguments, "dots"),
                                mproof_default_scope(export->runs));
    export->view = find_choice(mproof_views, mproof_argument(arguments, "view"),
                               mproof_default_view(export->runs));
    if (export->runs.count > 1 && !holds_several_runs(arguments, request))
        return mproof_fail(MPROOF_ERR_USAGE,
                           "of several profiles, only the roofline with --dots types and their "
                           "comparison as CSV or JSON can be written");
    return request->all ? write_folder(request->path, export)
                        : mproof_output_write(request->path, mproof_export_write, export);
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    struct request request = {.path = mproof_argument(arguments, "output"),
                              .all = mproof_argument(arguments, "all") != NULL};
    mproof_status status = choose_format(arguments, &request);
    if (status == MPROOF_OK)
        status = choose_name(arguments, &request);
    if (status == MPROOF_OK)
        status = mproof_runs_read(arguments, &request.export.runs);
    return status == MPROOF_OK ? write_request(arguments, &request) : status;
}

static const struct mproof_option options[] = {
    {"output", 'o', "FILE",
     .help = "Where to write. Its extension gives the format, and a name such as heatmap.png or "
             "ranks.csv also gives the chart or table. Default: standard output."},
    {"format", 'f', "FORMAT", "svg|png|pdf|csv|json|gnuplot|trace",
     .help = "The format, whatever the extension. A trace is the time series for Perfetto."},
    {"chart", .value = "NAME", .help = "Which chart. Default: roofline.",
     .names = mproof_chart_name},
    {"table", .value = "NAME",
     .help = "Which table. Default: phases as CSV, the whole analysis as JSON.",
     .names = mproof_table_name},
    {"all", .help = "Write every chart, or every table, into the folder that -o names."},
    {"dots", 0, "WHAT", "phases|functions|loops|nodes|ranks|types",
     .help = "What the roofline shows. Default: types for a mixed job or several profiles, else "
             "phases if the program marks any, else functions."},
    {"view", 0, "VIEW", "dram|cache-aware|hierarchical",
     .help =
         "Which bytes the roofline counts. Default: dram, unless the job has no DRAM intensity."},
    MPROOF_INPUT_OPTIONS,
    {0},
};

const struct mproof_command mproof_export_command = {
    .name = "export",
    .operands = "PROFILE...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "write a chart or a table for a paper or another tool",
    .description =
        "Writes a chart as SVG, PNG or PDF, a table as CSV or JSON, the roofline as a "
        "gnuplot script, or the time series as a trace for Perfetto.\n"
        "Several profiles are laid over each other on one roofline, or compared in one table.",
    .example = "mproof export run.h5 -o roofline.svg\n"
               "mproof export run.h5 --dots loops --view cache-aware -o loops.pdf\n"
               "mproof export run.h5 --all --format csv -o tables",
    .options = options,
    .run = run,
};
