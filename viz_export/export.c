/* The lists of charts and of formats. */
#include "viz_export/export.h"

#include <string.h>

#include "viz_export/charts/curves.h"
#include "viz_export/data/formats.h"
#include "viz_export/scene/scene.h"

static const struct {
    const char *name;
    mproof_chart *draw; /* NULL for those that can show several runs */
} charts[] = {
    {"roofline", NULL},
    {"heatmap", mproof_draw_heatmap},
    {"phase-times", mproof_draw_phase_times},
    {"rank-times", mproof_draw_rank_times},
    {"efficiency", mproof_draw_efficiency},
    {"sites", mproof_draw_sites},
    {"matrix", mproof_draw_matrix},
    {"series", mproof_draw_series},
    {"miss-curves", mproof_draw_miss_curves},
    {"scaling", NULL},
    {NULL, NULL},
};

const char *mproof_export_table_name(size_t index)
{
    static const char *const of_several_runs[] = {"changes", "scaling"};
    size_t count = 0;
    while (mproof_table_name(count))
        count++;
    return index < count       ? mproof_table_name(index)
           : index < count + 2 ? of_several_runs[index - count]
                               : NULL;
}

/* NULL if the runs have none of that name. */
static struct mproof_result_table *open_table(const struct mproof_export *export)
{
    const struct mproof_analysis *analysis = export->runs.rows->analysis;
    struct mproof_result_table *table;
    if (export->runs.comparison) {
        for (size_t i = 0; (table = mproof_table_open_compared(export->runs.comparison, i)); i++)
            if (!export->name || !strcmp(export->name, table->name))
                break;
        return table;
    }
    const char *name = export->name ?: analysis->phases.count ? "phases" : "job";
    for (size_t i = 0; mproof_table_name(i); i++)
        if (!strcmp(name, mproof_table_name(i)))
            return mproof_table_open(analysis, name);
    return NULL;
}

bool mproof_export_exists(const struct mproof_export *export)
{
    const struct mproof_comparison *comparison = export->runs.comparison;
    const char *name = export->name ?: export->format->only_chart ?: "roofline";
    if (!strcmp(name, "scaling"))
        return comparison && comparison->scaling.kind;
    if (export->format->holds_tables)
        return open_table(export);
    if (comparison)
        return !strcmp(name, "roofline") && export->scope == MPROOF_SCOPE_TYPES;
    if (!strcmp(name, "call-tree"))
        return export->runs.rows->analysis->call_tree.count;
    return strcmp(name, "miss-curves") != 0 || export->runs.rows->analysis->job.miss_curve;
}

mproof_status mproof_export_choose_table(struct mproof_export *export,
                                         const struct mproof_excerpt *excerpt)
{
    struct mproof_excerpt chosen = *excerpt;
    bool is_whole = !*chosen.columns && !*chosen.rows && !chosen.sort && !chosen.most_rows;
    if (is_whole && !export->name && !export->runs.comparison &&
        !strcmp(export->format->name, "json"))
        return MPROOF_OK; /* the whole analysis */
    export->whole_table = open_table(export);
    if (export->format->is_narrow && !*chosen.columns)
        chosen.columns = mproof_usual_columns(export->whole_table);
    return mproof_table_excerpt(export->whole_table, &chosen, &export->table);
}

static void write_csv(FILE *out, const struct mproof_export *export)
{
    mproof_csv_table(out, export->table);
}

static void write_json(FILE *out, const struct mproof_export *export)
{
    if (export->table)
        mproof_json_table(out, export->table);
    else
        mproof_json_analysis(out, export->runs.rows[0].analysis);
}

static void write_markdown(FILE *out, const struct mproof_export *export)
{
    mproof_markdown_table(out, export->table, export->whole_table);
}

static void write_latex(FILE *out, const struct mproof_export *export)
{
    mproof_latex_table(out, export->table, export->whole_table);
}

static struct mproof_scene *make_scene(const struct mproof_export *export)
{
    struct mproof_scene *scene = mproof_scene_make(export->runs, export->scope, export->view);
    if (export->x.low || export->x.high || export->y.low || export->y.high)
        mproof_scene_set_ranges(scene, export->x, export->y);
    return scene;
}

static void write_gnuplot(FILE *out, const struct mproof_export *export)
{
    struct mproof_scene *scene = make_scene(export);
    scene->heading = export->title ?: scene->heading;
    mproof_gnuplot_roofline(out, scene, export->size);
}

static void write_trace(FILE *out, const struct mproof_export *export)
{
    mproof_trace_series(out, export->runs.rows[0].analysis);
}

static void write_folded(FILE *out, const struct mproof_export *export)
{
    mproof_folded_stacks(out, export->runs.rows[0].analysis);
}

/* "trace" stands before "json", so that its longer extension is tried first. */
const struct mproof_export_format mproof_export_formats[] = {
    {"svg", {".svg"}, .canvas = mproof_svg_canvas},
    {"png", {".png"}, mproof_png_canvas, .binary = true},
    {"pdf", {".pdf"}, mproof_pdf_canvas, .binary = true},
    {"csv", {".csv"}, .write = write_csv, .holds_tables = true},
    {"trace", {".trace.json", ".trace"}, .write = write_trace, .only_chart = "series"},
    {"json", {".json"}, .write = write_json, .holds_tables = true},
    {"markdown",
     {".md", ".markdown"},
     .write = write_markdown,
     .holds_tables = true,
     .is_narrow = true},
    {"latex", {".tex"}, .write = write_latex, .holds_tables = true, .is_narrow = true},
    {"folded", {".folded", ".collapsed"}, .write = write_folded, .only_chart = "call-tree"},
    {"gnuplot", {".gp", ".gnuplot", ".plt"}, .write = write_gnuplot, .only_chart = "roofline"},
    {0},
};

const char *mproof_chart_name(size_t index)
{
    return charts[index].name;
}

const char *mproof_export_name(const struct mproof_export_format *format, size_t index)
{
    if (format->only_chart)
        return index == 0 ? format->only_chart : NULL;
    return format->holds_tables ? mproof_export_table_name(index) : mproof_chart_name(index);
}

mproof_status mproof_export_write(FILE *out, const struct mproof_export *export)
{
    if (export->format->write) {
        export->format->write(out, export);
        return MPROOF_OK;
    }
    size_t chart = 0;
    while (export->name && strcmp(charts[chart].name, export->name) != 0)
        chart++;
    struct mproof_canvas canvas = export->format->canvas(out);
    canvas.title = export->title;
    canvas.size = export->size;
    if (charts[chart].draw)
        charts[chart].draw(&canvas, export->runs.rows[0].analysis);
    else if (chart)
        mproof_draw_scaling(&canvas, export->runs.comparison);
    else
        mproof_draw_roofline(&canvas, make_scene(export));
    return canvas.finish(&canvas);
}
