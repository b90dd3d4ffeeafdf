/* The lists of charts and of formats. */
#include "viz_export/export.h"

#include <string.h>

#include "viz_export/charts/charts.h"
#include "viz_export/data/formats.h"
#include "viz_export/data/json.h"
#include "viz_export/scene/dots.h"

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

static mproof_status draw(struct mproof_canvas *canvas, const struct mproof_export *export)
{
    size_t chart = 0;
    while (export->name && strcmp(charts[chart].name, export->name) != 0)
        chart++;
    if (charts[chart].draw) {
        charts[chart].draw(canvas, export->runs.rows[0].analysis);
    } else {
        struct mproof_scene scene = mproof_scene_make(export->runs, export->scope, export->view);
        mproof_draw_roofline(canvas, &scene);
        mproof_scene_free(&scene);
    }
    return canvas->finish(canvas);
}

static mproof_status write_svg(FILE *out, const struct mproof_export *export)
{
    return draw(mproof_svg_canvas(out), export);
}

#ifdef HAVE_CAIRO
static mproof_status write_png(FILE *out, const struct mproof_export *export)
{
    return draw(mproof_png_canvas(out), export);
}

static mproof_status write_pdf(FILE *out, const struct mproof_export *export)
{
    return draw(mproof_pdf_canvas(out), export);
}
#else
#define write_png NULL
#define write_pdf NULL
#endif

static mproof_status write_table(FILE *out, const struct mproof_export *export, const char *name,
                                 void (*write)(FILE *, struct mproof_result_table *))
{
    struct mproof_runs runs = export->runs;
    struct mproof_result_table *table = runs.comparison
                                            ? mproof_table_open_changes(runs.comparison)
                                            : mproof_table_open(runs.rows[0].analysis, name);
    write(out, table);
    mproof_table_close(table);
    return MPROOF_OK;
}

static mproof_status write_csv(FILE *out, const struct mproof_export *export)
{
    const char *usual = export->runs.rows[0].analysis->phases.count ? "phases" : "job";
    return write_table(out, export, export->name ?: usual, mproof_csv_table);
}

static mproof_status write_json(FILE *out, const struct mproof_export *export)
{
    if (export->name || export->runs.comparison)
        return write_table(out, export, export->name, mproof_json_table);
    mproof_json_analysis(out, export->runs.rows[0].analysis);
    return MPROOF_OK;
}

static mproof_status write_gnuplot(FILE *out, const struct mproof_export *export)
{
    struct mproof_scene scene = mproof_scene_make(export->runs, export->scope, export->view);
    mproof_gnuplot_roofline(out, &scene);
    mproof_scene_free(&scene);
    return MPROOF_OK;
}

static mproof_status write_trace(FILE *out, const struct mproof_export *export)
{
    mproof_trace_series(out, export->runs.rows[0].analysis);
    return MPROOF_OK;
}

/* "trace" stands before "json", so that its longer extension is tried first. */
const struct mproof_export_format mproof_export_formats[] = {
    {"svg", {".svg"}, MPROOF_ANY_CHART, false, write_svg},
    {"png", {".png"}, MPROOF_ANY_CHART, true, write_png},
    {"pdf", {".pdf"}, MPROOF_ANY_CHART, true, write_pdf},
    {"csv", {".csv"}, MPROOF_ANY_TABLE, false, write_csv},
    {"trace", {".trace.json", ".trace"}, MPROOF_SERIES_ONLY, false, write_trace},
    {"json", {".json"}, MPROOF_ANY_TABLE, false, write_json},
    {"gnuplot", {".gp", ".gnuplot", ".plt"}, MPROOF_ROOFLINE_ONLY, false, write_gnuplot},
    {0},
};

const char *mproof_chart_name(size_t index)
{
    return charts[index].name;
}

const char *mproof_export_name(const struct mproof_export_format *format, size_t index)
{
    switch (format->content) {
    case MPROOF_ANY_CHART:
        return mproof_chart_name(index);
    case MPROOF_ANY_TABLE:
        return mproof_table_name(index);
    case MPROOF_ROOFLINE_ONLY:
        return index == 0 ? "roofline" : NULL;
    default:
        return index == 0 ? "series" : NULL;
    }
}
