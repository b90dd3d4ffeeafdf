/* The roofline section: a chart for each choice of dots and view, and the controls beside them. */
#include <string.h>

#include "common/text.h"
#include "viz_export/charts/charts.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/scene/scene.h"

static void write_radio(FILE *out, const char *group, const struct mproof_choice *choice, bool on)
{
    mproof_markup(out, "<label><input type=radio name=%s value=%s%s><span>%s</span></label>", group,
                  choice->word, on ? " checked" : "", choice->title);
}

static void write_tabs(FILE *out, struct mproof_runs runs)
{
    fputs("<div class=toolbar><div class=tabs role=radiogroup aria-label=Dots>", out);
    for (enum mproof_scope scope = 0; scope < MPROOF_SCOPE_COUNT; scope++)
        if (mproof_scope_exists(runs, scope))
            write_radio(out, "dots", &mproof_scopes[scope], scope == mproof_default_scope(runs));
    fputs("</div><div class=tabs role=radiogroup aria-label=View>", out);
    for (enum mproof_view view = 0; view < MPROOF_VIEW_COUNT; view++)
        write_radio(out, "view", &mproof_views[view], view == mproof_default_view(runs));
    fputs("</div></div>\n", out);
}

static void write_figure(FILE *out, struct mproof_runs runs, enum mproof_scope scope,
                         enum mproof_view view)
{
    bool shown = scope == mproof_default_scope(runs) && view == mproof_default_view(runs);
    fprintf(out, "<figure id=%s-%s%s>", mproof_scopes[scope].word, mproof_views[view].word,
            shown ? "" : " hidden");
    struct mproof_canvas canvas = mproof_page_canvas(out);
    mproof_draw_roofline(&canvas, mproof_scene_make(runs, scope, view));
    canvas.finish(&canvas);
    fputs("</figure>\n", out);
}

static void write_roof(FILE *out, const struct mproof_roof *roof)
{
    bool flat = roof->kind == MPROOF_ROOF_COMPUTE;
    mproof_markup(out, "<li data-name=\"%s\" data-key=%s", roof->name,
                  flat ? "gflops" : "gbytes_per_s");
    if (flat && roof->precision_bits)
        fprintf(out, " data-precision=%u data-vector=%u data-fma=%u", roof->precision_bits,
                roof->vector_bits, roof->fused);
    fprintf(out, " data-rate=%.7g>", roof->rate);
    mproof_markup(out,
                  "<label><input type=checkbox> <span>%s</span></label>"
                  "<input type=number min=0 step=any aria-label=\"Rate of %s\" ",
                  roof->name, roof->name);
    fprintf(out, "value=%s><small>%s</small></li>\n", mproof_rounded(roof->rate).text,
            flat ? "GFLOP/s" : "GB/s");
}

/* Roofs files describe one node, so the rates here are those of each type's first node. */
static void write_type(FILE *out, const struct mproof_analysis *analysis, size_t row,
                       bool first_run)
{
    const struct mproof_type *type = &analysis->types.rows[row];
    const struct mproof_node_summary *node = analysis->nodes.rows;
    const struct mproof_node_summary *end = node + analysis->nodes.count;
    while (node < end && node->type_row != row)
        node++;
    if (node == end)
        return;
    mproof_markup(out, "<fieldset data-name=\"%s\"", type->dot.name);
    fprintf(out,
            " data-cores=%.0f data-job-cores=%.0f><legend>One node, %.0f core%s:  ", node->cores,
            first_run ? type->cores : 0, node->cores, mproof_plural(node->cores));
    mproof_markup(out, "%s</legend><ul>\n", type->dot.name);
    for (size_t i = 0; i < node->roofs.count; i++)
        write_roof(out, &node->roofs.rows[i]);
    fputs("</ul></fieldset>\n", out);
}

static void write_types(FILE *out, struct mproof_runs runs)
{
    const char *written[MPROOF_SERIES_COLOURS];
    size_t count = 0;
    for (size_t run = 0; run < runs.count; run++) {
        const struct mproof_analysis *analysis = runs.rows[run].analysis;
        for (size_t row = 0; row < analysis->types.count && count < MPROOF_SERIES_COLOURS; row++) {
            size_t same = 0;
            written[count] = analysis->types.rows[row].dot.name;
            while (strcmp(written[same], written[count]) != 0)
                same++;
            if (same == count) {
                write_type(out, analysis, row, run == 0);
                count++;
            }
        }
    }
}

static void write_controls(FILE *out, struct mproof_runs runs)
{
    fputs("<aside class=card aria-label=\"Roofline controls\">\n"
          "<div class=row><span>Zoom</span><span>"
          "<button id=zoom-in aria-label=\"Zoom in\">+</button> "
          "<button id=zoom-out aria-label=\"Zoom out\">−</button> "
          "<button id=zoom-reset>Reset</button></span></div>\n"
          "<label class=row>Share of time <select id=least-share><option value=0>any"
          "<option value=0.001>0.1% or more<option value=0.01>1% or more"
          "<option value=0.05>5% or more<option value=0.1>10% or more</select></label>\n"
          "<label class=row>Code <select id=vectors><option value=any>any"
          "<option value=vector>mostly vectorised<option value=scalar>mostly scalar"
          "</select></label>\n<h3>Roofs</h3><div id=roofs>\n",
          out);
    write_types(out, runs);
    fputs("</div>\n<form id=add-roof><input name=title placeholder=\"New roof\" required "
          "maxlength=63 aria-label=\"Name of a new roof\"><input name=rate type=number min=1e-9 "
          "step=any required placeholder=Rate aria-label=\"Its rate\"><select name=key "
          "aria-label=\"Its unit\"><option value=gbytes_per_s>GB/s<option value=gflops>GFLOP/s"
          "</select><button>Add</button></form>\n"
          "<div class=row><button id=save-roofs>Save roofs file</button><small>Pass it to "
          "<code>--roofs</code> to redo the figures.</small></div>\n"
          "<p class=how>Drag to pan, Ctrl and wheel to zoom. On a focused chart: arrows step "
          "through dots, Shift and arrows pan, + − 0 zoom.</p></aside>\n",
          out);
}

void mproof_page_rooflines(FILE *out, struct mproof_runs runs)
{
    fputs("<section id=roofline aria-label=Roofline><div class=card>\n", out);
    write_tabs(out, runs);
    for (enum mproof_scope scope = 0; scope < MPROOF_SCOPE_COUNT; scope++)
        for (enum mproof_view view = 0; view < MPROOF_VIEW_COUNT; view++)
            if (mproof_scope_exists(runs, scope))
                write_figure(out, runs, scope, view);
    fputs("</div>\n", out);
    write_controls(out, runs);
    fputs("</section>\n", out);
}
