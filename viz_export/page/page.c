/* The frame of the page, and the order of its sections. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/text.h"
#include "merge/jobs.h"
#include "viz_export/charts/curves.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"

static const unsigned char style[] = {
#include "viz_export/page/style.bytes"
};

static const unsigned char script[] = {
#include "viz_export/page/script.bytes"
};

/* Charts are drawn in light colours; these rules swap them, on screens only. */
static void write_dark_palette(FILE *out)
{
    static const char *const properties[] = {"fill", "stroke"};
    fputs("@media screen {\n", out);
    for (int colour = MPROOF_PAPER; colour < MPROOF_COLOUR_COUNT; colour++)
        for (int i = 0; i < 2; i++)
            fprintf(out, ".dark [%s=\"#%06x\"] { %s: #%06x }\n", properties[i],
                    mproof_palette[colour].light, properties[i], mproof_palette[colour].dark);
    fputs("}\n", out);
}

static void write_head(FILE *out, const char *program)
{
    mproof_markup(out,
                  "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
                  "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
                  "<link rel=icon href=\"data:,\">\n<title>%s: mproof report</title>\n<style>\n",
                  program);
    fwrite(style, 1, sizeof(style), out);
    write_dark_palette(out);
    fputs("</style>\n</head>\n", out);
}

static void write_count(FILE *out, double count, const char *noun)
{
    fprintf(out, "%.0f %s%s · ", count, noun, mproof_plural(count));
}

static void write_header(FILE *out, const struct mproof_export *report, const char *program)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    mproof_markup(out, "<header><h1>%s</h1><p>", program);
    if (report->runs.comparison)
        mproof_markup(out, "%s · ", report->runs.rows[0].label);
    write_count(out, (double)analysis->ranks.count, "rank");
    write_count(out, analysis->job.nodes, "node");
    write_count(out, analysis->job.cores, "core");
    mproof_markup(out,
                  "%s</p>\n<nav aria-label=Sections><a href=#roofline>Roofline</a> "
                  "<a href=#work>Hot spots</a> <a href=#balance>Balance</a> <a href=#mpi>MPI</a> "
                  "<a href=#time>Over time</a> "
                  "<input type=search name=search data-state autocomplete=off "
                  "placeholder=\"Search names\" aria-label=\"Search names\"> "
                  "<button id=theme aria-pressed=false>Dark</button></nav>"
                  "<div id=filters role=status hidden></div></header>\n",
                  MPROOF_TIME(analysis->job.dot.seconds));
}

/* Without `draw`, it is the comparison's chart of scaling. */
static void write_figure(FILE *out, const char *id, mproof_chart *draw,
                         const struct mproof_analysis *analysis,
                         const struct mproof_comparison *comparison)
{
    fprintf(out, "<figure id=%s class=\"card drawn\">", id);
    /* The first drawing takes the chart's own width, and each further one is about half as wide. */
    for (int width = 0;; width = MAX(width / 2, MPROOF_LEAST_WIDTH)) {
        fputs("<template>", out);
        struct mproof_canvas canvas = mproof_page_canvas(out);
        canvas.size.x = width;
        if (draw)
            draw(&canvas, analysis);
        else
            mproof_draw_scaling(&canvas, comparison);
        canvas.finish(&canvas);
        fputs("</template>", out);
        if (width == MPROOF_LEAST_WIDTH)
            break;
        width = (int)canvas.size.x;
    }
    fputs("</figure>\n", out);
}

void mproof_page_chart(FILE *out, const char *id, mproof_chart *draw,
                       const struct mproof_analysis *analysis)
{
    write_figure(out, id, draw, analysis, NULL);
}

void mproof_page_scaling_chart(FILE *out, const struct mproof_comparison *comparison)
{
    write_figure(out, "scaling", NULL, NULL, comparison);
}

static void write_filters(FILE *out, const struct mproof_export *report)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    if (!report->filters)
        return;
    mproof_markup(out, "<p id=selection>This page was made with <code>%s</code>. ",
                  report->filters);
    if (analysis->nodes.count < analysis->whole->nodes.count)
        fprintf(out, "Every figure is that of %zu of the job's %zu nodes.", analysis->nodes.count,
                analysis->whole->nodes.count);
    else
        fputs("Other phases, functions and loops are left out; the job's figures are whole.", out);
    fputs("</p>\n", out);
}

/* In JSON a < can stand only in a string, where its escape keeps a name from ending the element. */
static void write_data(FILE *out, struct mproof_runs runs)
{
    json_t *data = mproof_page_data(runs);
    char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(15));
    fputs("<script id=data type=application/json>", out);
    for (const char *at = text; at && *at; at++)
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    fputs("</script>\n", out);
    free(text);
    json_decref(data);
}

static void write_fact(FILE *out, const char *term, const char *text)
{
    if (text && *text)
        mproof_markup(out, "<dt>%s</dt><dd>%s</dd>\n", term, text);
}

static void write_footer(FILE *out, const struct mproof_analysis *analysis)
{
    fputs("<footer><dl>\n", out);
    write_fact(out, "Command", analysis->job.command);
    write_fact(out, "MPI", analysis->job.mpi_library);
    for (size_t i = 0; i < analysis->types.count && i < MPROOF_SERIES_COLOURS; i++)
        write_fact(out, "CPU", analysis->types.rows[i].cpu);
    write_fact(out, "Notation", "~ marks an estimate, and - a figure that is not known.");
    write_fact(out, "Written by", PACKAGE_STRING);
    fputs("</dl></footer>\n", out);
}

mproof_status mproof_report_write(FILE *out, const struct mproof_export *report)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    const char *program = mproof_job_program(&analysis->job) ?: "MPI job";
    const struct mproof_comparison *comparison = report->runs.comparison ?: report->of_types;
    write_head(out, program);
    fputs("<body>\n", out);
    write_header(out, report, program);
    fputs("<main>\n", out);
    write_filters(out, report);
    mproof_page_warnings(out, analysis);
    if (comparison)
        mproof_page_verdicts(out, comparison);
    mproof_page_answers(out, analysis);
    mproof_page_roofline(out, report->runs);
    if (comparison)
        mproof_page_comparison(out, comparison);
    mproof_page_findings(out, report);
    mproof_page_hot_spots(out, report);
    if (analysis->job.miss_curve) {
        fputs("<section id=caches><h2>Working sets</h2>\n", out);
        mproof_page_chart(out, "miss-curves", mproof_draw_miss_curves, analysis);
        fputs("</section>\n", out);
    }
    mproof_page_balance(out, analysis);
    mproof_page_mpi(out, analysis);
    fputs("<section id=time><h2>Over time</h2>\n", out);
    mproof_page_chart(out, "series", mproof_draw_series, analysis);
    fputs("</section>\n</main>\n", out);
    write_footer(out, analysis);
    write_data(out, report->runs);
    fputs("<div id=tooltip role=status hidden></div>\n<script>\n", out);
    fwrite(script, 1, sizeof(script), out);
    fputs("</script>\n</body>\n</html>\n", out);
    return MPROOF_OK;
}
