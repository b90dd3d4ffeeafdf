/* mproof export: works out what to write, and in which format, from options and the file name. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/layout.h"
#include "cli/output.h"
#include "cli/runs.h"
#include "common/memory.h"
#include "common/suggest.h"
#include "common/text.h"
#include "merge/statistics/miss_curves.h"

struct request {
    const char *path;
    bool all;
    struct mproof_excerpt excerpt;
    struct mproof_export export;
};

static const char *const table_options[] = {"table", "columns", "rows", "sort", "top", NULL};
static const char *const chart_options[] = {"chart",   "title",   "untitled", "size",
                                            "x-range", "y-range", NULL};

static const char *first_given(const struct mproof_arguments *arguments, const char *const *names)
{
    while (*names && !mproof_argument(arguments, *names))
        names++;
    return *names;
}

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
        name = first_given(arguments, table_options) ? "csv" : "svg";
    const struct mproof_export_format *format = mproof_export_formats;
    while (format->name &&
           !(name ? !strcmp(format->name, name) : has_extension(request->path, format)))
        format++;
    request->export.format = format;
    if (!format->name)
        return mproof_fail(
            MPROOF_ERR_USAGE,
            "cannot tell the format of %s: end it in .svg, .png, .pdf, .csv, .json, "
            ".md, .tex, .gp, .folded or .trace.json, or use --format; mproof report writes HTML",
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
    const char *kind = tables ? "table" : "chart";
    const char *other = first_given(arguments, tables ? chart_options : table_options);
    if (other)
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

static mproof_status choose_layout(const struct mproof_arguments *arguments,
                                   struct request *request)
{
    struct mproof_export *export = &request->export;
    const char *title = mproof_argument(arguments, "title"),
               *name = export->name ?: export->format->only_chart;
    const char *range = first_given(arguments, (const char *[]){"x-range", "y-range", NULL});
    if (range && name && strcmp(name, "roofline") != 0)
        return mproof_fail(MPROOF_ERR_USAGE, "--%s applies only to the roofline", range);
    export->title =
        title ? mproof_keep(mproof_text_printable(title)) : mproof_argument(arguments, "untitled");
    mproof_status status = mproof_argument_size(arguments, "size", &export->size);
    if (status == MPROOF_OK)
        status = mproof_argument_range(arguments, "x-range", &export->x);
    return status == MPROOF_OK ? mproof_argument_range(arguments, "y-range", &export->y) : status;
}

static mproof_status choose_excerpt(const struct mproof_arguments *arguments,
                                    struct request *request)
{
    const char *named = first_given(arguments, (const char *[]){"columns", "rows", "sort", NULL});
    if (named && request->all)
        return mproof_fail(MPROOF_ERR_USAGE, "--%s is for one table, so give either it or --all",
                           named);
    double rows = 0;
    mproof_status status = mproof_argument_number(arguments, "top", 1, 1e9, &rows);
    request->excerpt = (struct mproof_excerpt){mproof_argument_list(arguments, "columns"),
                                               mproof_argument_list(arguments, "rows"),
                                               mproof_argument(arguments, "sort"), (size_t)rows};
    return status;
}

static mproof_status write_file(const char *path, struct request *request)
{
    mproof_status status = MPROOF_OK;
    if (request->export.format->holds_tables)
        status = mproof_export_choose_table(&request->export, &request->excerpt);
    return status == MPROOF_OK ? mproof_output_write(path, mproof_export_write, &request->export)
                               : status;
}

static mproof_status write_folder(struct request *request)
{
    struct mproof_export *export = &request->export;
    if (mkdir(request->path, 0777) != 0 && errno != EEXIST)
        return mproof_fail(MPROOF_ERR_SYSTEM, "cannot make %s: %s", request->path, strerror(errno));
    mproof_status status = MPROOF_OK;
    for (size_t i = 0;
         status == MPROOF_OK && (export->name = mproof_export_name(export->format, i)); i++)
        if (mproof_export_exists(export))
            status = write_file(mproof_kept_text("%s/%s%s", request->path, export->name,
                                                 export->format->extensions[0]),
                                request);
    return status;
}

static mproof_status refuse_absent(const struct mproof_export *export)
{
    if (export->name && !strcmp(export->name, "scaling"))
        return mproof_fail(MPROOF_ERR_USAGE,
                           "these profiles are no scaling series. " MPROOF_WHY_NO_SCALING);
    if (export->runs.comparison)
        return mproof_fail(MPROOF_ERR_USAGE,
                           "of several profiles, only the roofline with --dots types, scaling, and "
                           "the tables changes, functions and libraries can be written");
    if (export->format->holds_tables)
        return mproof_fail(MPROOF_ERR_USAGE, "the table %s needs several profiles", export->name);
    if (export->format->only_chart)
        return mproof_fail(MPROOF_ERR_INPUT, "%s: this profile has no call tree",
                           export->runs.rows->label);
    return mproof_fail(MPROOF_ERR_INPUT, "%s has no miss-ratio curve: %s", export->runs.rows->label,
                       mproof_why_no_miss_curve(export->runs.rows->analysis));
}

static mproof_status write_request(const struct mproof_arguments *arguments,
                                   struct request *request)
{
    struct mproof_export *export = &request->export;
    export->scope = find_choice(mproof_scopes, mproof_argument(arguments, "dots"),
                                mproof_default_scope(export->runs));
    export->view = find_choice(mproof_views, mproof_argument(arguments, "view"),
                               mproof_default_view(export->runs));
    if (request->all)
        return write_folder(request);
    /* A file that happens to be called as one run's table is still the runs' comparison. */
    if (export->runs.comparison && export->format->holds_tables &&
        !mproof_argument(arguments, "table") && export->name &&
        strcmp(export->name, "scaling") != 0 && !mproof_export_exists(export))
        export->name = NULL;
    return mproof_export_exists(export) ? write_file(request->path, request)
                                        : refuse_absent(export);
}

static mproof_status run(const struct mproof_arguments *arguments)
{
    struct request request = {.path = mproof_argument(arguments, "output"),
                              .all = mproof_argument(arguments, "all") != NULL};
    mproof_status status = choose_format(arguments, &request);
    if (status == MPROOF_OK)
        status = choose_name(arguments, &request);
    if (status == MPROOF_OK)
        status = choose_layout(arguments, &request);
    if (status == MPROOF_OK)
        status = choose_excerpt(arguments, &request);
    if (status == MPROOF_OK)
        status = mproof_runs_read(arguments, &request.export.runs);
    return status == MPROOF_OK ? write_request(arguments, &request) : status;
}

static const struct mproof_option options[] = {
    {"output", 'o', "FILE",
     .help = "Where to write. Its extension gives the format, and a name such as heatmap.png or "
             "ranks.csv also gives the chart or table. Default: standard output."},
    {"format", 'f', "FORMAT", "svg|png|pdf|csv|json|markdown|latex|gnuplot|trace|folded",
     .help = "The format, whatever the extension. A trace is the time series for Perfetto, and "
             "folded the call tree for flame-graph tools."},
    {"chart", .value = "NAME", .help = "Which chart. Default: roofline.",
     .names = mproof_chart_name},
    {"table", .value = "NAME",
     .help = "Which table. Default: phases as CSV, the whole analysis as JSON.",
     .names = mproof_export_table_name},
    {"all", .help = "Write every chart, or every table, into the folder that -o names."},
    {"dots", 0, "WHAT", "phases|functions|loops|nodes|ranks|types",
     .help = "What the roofline shows. Default: types for a mixed job or several profiles, else "
             "phases if the program marks any, else functions."},
    {"view", 0, "VIEW", "dram|cache-aware|hierarchical",
     .help =
         "Which bytes the roofline counts. Default: dram, unless the job has no DRAM intensity."},
    {"title", .value = "TEXT", .help = "The chart's heading."},
    {"untitled", .help = "No heading, for a figure that has a caption."},
    {"size", .value = "WIDTHxHEIGHT",
     .help =
         "In pixels, or with a unit of in, cm, mm or pt, as in 9x7cm. The height may be left out."},
    {"x-range", .value = "LOW:HIGH",
     .help = "The roofline's intensities. Either end may be left out."},
    {"y-range", .value = "LOW:HIGH", .help = "Its rates in GFLOP/s, likewise."},
    {"columns", .value = "NAMES",
     .help = "Only these columns of the table, in this order, with commas between them."},
    {"rows", .value = "NAME",
     .help = "Only rows whose first column is this name or shell pattern. May be repeated."},
    {"sort", .value = "COLUMN", .help = "Order the rows by this column, the largest first."},
    {"top", .value = "N", .help = "Only the first N rows."},
    MPROOF_INPUT_OPTIONS,
    {0},
};

const struct mproof_command mproof_export_command = {
    .name = "export",
    .operands = "PROFILE...",
    .least_operands = 1,
    .most_operands = MPROOF_MANY_OPERANDS,
    .summary = "write a chart or a table for a paper or another tool",
    .description = "Writes a chart as SVG, PNG or PDF, a table as CSV, JSON, Markdown or LaTeX, "
                   "the roofline as a "
                   "gnuplot script, or the time series as a trace for Perfetto.\n"
                   "Several profiles are laid over each other on one roofline, or compared in the "
                   "tables changes, functions, libraries and scaling, and in the chart scaling.",
    .example = "mproof export run.h5 -o roofline.svg\n"
               "mproof export run.h5 --dots loops --view cache-aware -o loops.pdf\n"
               "mproof export run.h5 --columns name,seconds,gflops --top 5 -o phases.tex\n"
               "mproof export run-*.h5 --size 17x9cm --untitled -o scaling.pdf\n"
               "mproof export run.h5 --all --format csv -o tables",
    .options = options,
    .run = run,
};
