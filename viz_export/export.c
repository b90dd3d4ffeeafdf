/* The lists of charts and of formats. */
#include "viz_export/export.h"

#include <string.h>

#include "viz_export/charts/charts.h"
#include "viz_export/data/formats.h"
#include "viz_export/scene/scene.h"

static const struct {
    const char *name;
    mproof_chart *draw; /* NULL for the roofline, which takes a scene */
} charts[] = {
    {"roofline", NULL},
    {"heatmap", mproof_draw_heatmap},
    {"phase-times", mproof_draw_phase_times},
    {"rank-times", mproof_draw_rank_times},
    {"efficiency", mproof_draw_efficiency},
    {"sites", mproof_draw_sites},
    {"matrix", mproof_draw_matrix},
    {"series", mproof_draw_series},
    {NULL, NULL},
};

static struct mproof_result_table *open_table(struct mproof_runs runs, const char *name)
{
    return runs.comparison ? mproof_table_open_compared(runs.comparison, 0)
                           : mproof_table_open(runs.rows[0].analysis, name);
}

static void write_csv(FILE *out, const struct mproof_export *export)
{
    const char *usual = export->runs.rows[0].analysis->phases.count ? "phases" : "job";
    mproof_csv_table(out, open_table(export->runs, export->name ?: usual));
}

static void write_json(FILE *out, const struct mproof_export *export)
{
    if (export->name || export->runs.comparison)
        mproof_json_table(out, open_table(export->runs, export->name));
    else
        mproof_json_analysis(out, export->runs.rows[0].analysis);
}

static void write_gnuplot(FILE *out, const struct mproof_export *export)
{
    mproof_gnuplot_roofline(out, mproof_scene_make(export->runs, export->scope, export->view));
}

static void write_trace(FILE *out, const struct mproof_export *export)
{
    mproof_trace_series(out, export->runs.rows[0].analysis);
}

/* "trace" stands before "json", so that its longer extension is tried first. */
const struct mproof_export_format mproof_export_formats[] = {
    {"svg", {".svg"}, .canvas = mproof_svg_canvas},
    {"png", {".png"}, mproof_png_canvas, .binary = true},
    {"pdf", {".pdf"}, mproof_pdf_canvas, .binary = true},
    {"csv", {".csv"}, .write = write_csv, .holds_tables = true},
    {"trace", {".trace.json", ".trace"}, .write = write_trace, .only_chart = "series"},
    {"json", {".json"}, .write = write_json, .holds_tables = true},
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
    return format->holds_tables ? mproof_table_name(index) : mproof_chart_name(index);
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
    if (charts[chart].draw)
        charts[chart].draw(&canvas, export->runs.rows[0].analysis);
    else
        mproof_draw_roofline(&canvas, mproof_scene_make(export->runs, export->scope, export->view));
    return canvas.finish(&canvas);
}
