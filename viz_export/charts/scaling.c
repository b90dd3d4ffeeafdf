/* A scaling series, as one panel for the speed-up and one for each efficiency. */
#include "common/text.h"
#include "viz_export/charts/curves.h"
#include "viz_export/draw/labels.h"

enum {
    MOST_PHASES = 5,
    LEAST_PANEL_WIDTH = 210,
    PANEL_HEIGHT = 190,
};

#define PANEL(title, member)                                 \
    {                                                        \
        title, offsetof(struct mproof_scaling_point, member) \
    }
static const struct panel {
    const char *title;
    size_t offset;
} panels[] = {
    PANEL("Speed-up (dashed: ideal)", speedup),
    PANEL("Scaling efficiency (%)", efficiency),
    PANEL("Computation scaling (%)", computation_scaling),
    PANEL("Parallel efficiency (%)", balance.parallel_efficiency),
    PANEL("Load balance (%)", balance.load_balance),
    PANEL("Communication efficiency (%)", balance.communication_efficiency),
    PANEL("Serialisation efficiency (%)", balance.serialisation_efficiency),
    PANEL("Transfer efficiency (%)", balance.transfer_efficiency),
};
enum {
    PANELS = sizeof(panels) / sizeof(*panels)
};

/* The job and some phases. Each is the first of `runs` points. */
struct lines {
    const struct mproof_scaling_point *first[1 + MOST_PHASES];
    size_t count, runs;
};

static double value_of(const struct panel *panel, const struct mproof_scaling_point *point)
{
    return *(const double *)((const char *)point + panel->offset) * (panel == panels ? 1 : 100);
}

static const char *ranks_label(double ranks)
{
    return mproof_kept_text("%.0f", ranks);
}

static void draw_line(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                      const struct panel *panel, const struct lines *lines, size_t line)
{
    struct mproof_xy *pixels = mproof_kept_array(lines->runs, struct mproof_xy);
    enum mproof_colour colour = mproof_curve_colour(line);
    size_t count = 0;
    for (const struct mproof_scaling_point *point = lines->first[line];
         point < lines->first[line] + lines->runs; point++) {
        double value = value_of(panel, point);
        if (!(value > 0 && isfinite(value)))
            continue;
        pixels[count] = mproof_doubling_pixel(axes, point->ranks, value);
        const char *details =
            mproof_kept_text("%s at %.0f ranks\n%s: %s", point->phase ?: "Whole job", point->ranks,
                             panel->title, mproof_rounded(value).text);
        canvas->enter(canvas, &(struct mproof_group){.role = "point", .details = details});
        canvas->circle(canvas, pixels[count++], line ? 2.5 : 3,
                       (struct mproof_pen){.fill = colour});
        canvas->leave(canvas);
    }
    if (count > 1)
        canvas->path(canvas, pixels, count,
                     (struct mproof_pen){.stroke = colour, .width = line ? 1.3 : 2.2});
}

static void draw_panel(struct mproof_canvas *canvas, struct mproof_box place,
                       const struct panel *panel, const struct lines *lines)
{
    const struct mproof_scaling_point *job = lines->first[0];
    double *ranks = mproof_kept_array(lines->runs, double);
    double fewest = job->ranks, most = job[lines->runs - 1].ranks;
    struct mproof_range values = {1, panel == panels ? most / fewest : 100};
    for (size_t run = 0; run < lines->runs; run++) {
        ranks[run] = job[run].ranks;
        for (size_t line = 0; line < lines->count; line++) {
            double value = value_of(panel, &lines->first[line][run]);
            if (value > 0 && isfinite(value))
                values = (struct mproof_range){fmin(values.low, value), fmax(values.high, value)};
        }
    }
    struct mproof_axes axes = {{place.x + 44, place.y + 22, place.width - 60, place.height - 64},
                               {log2(fewest), log2(most)},
                               panel == panels ? values : mproof_round_range(values.high - 1e-6),
                               panel == panels};
    mproof_draw_fitted(canvas, (struct mproof_xy){place.x + 16, place.y + 8}, panel->title,
                       (struct mproof_font){.size = 12, .colour = MPROOF_INK}, place.width - 16);
    mproof_draw_doubling_axes(canvas, &axes, ranks, lines->runs, ranks_label, "Ranks", "");
    if (panel == panels)
        mproof_draw_line(canvas, mproof_doubling_pixel(&axes, fewest, 1),
                         mproof_doubling_pixel(&axes, most, most / fewest),
                         (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 1, .dash = 4});
    for (size_t line = lines->count; line-- > 0;)
        draw_line(canvas, &axes, panel, lines, line);
}

void mproof_draw_scaling(struct mproof_canvas *canvas, const struct mproof_comparison *comparison)
{
    double width = mproof_chart_width(canvas, 1.5 * MPROOF_CHART_WIDTH);
    if (!comparison || !comparison->scaling.kind) {
        mproof_draw_heading(canvas, width, MPROOF_CHART_TOP, "Scaling", MPROOF_WHY_NO_SCALING);
        return;
    }
    const struct mproof_scaling *scaling = &comparison->scaling;
    struct lines lines = {.runs = scaling->runs};
    const bool *is_shown = mproof_scaling_choose(scaling, 1 + MOST_PHASES);
    for (size_t i = 0; i < scaling->points.count / scaling->runs && lines.count <= MOST_PHASES; i++)
        if (is_shown[i])
            lines.first[lines.count++] = &scaling->points.rows[i * scaling->runs];
    if (!lines.count)
        return;

    int columns = width >= 4 * LEAST_PANEL_WIDTH ? 4 : width >= 2 * LEAST_PANEL_WIDTH ? 2 : 1;
    int rows = PANELS / columns;
    double top = MPROOF_CHART_TOP + mproof_curve_legend_height(width, lines.count) + 4;
    double height = fmax(mproof_chart_height(canvas, top + rows * PANEL_HEIGHT), top + rows * 110);
    mproof_draw_heading(
        canvas, width, height, *scaling->kind == 'w' ? "Weak scaling" : "Strong scaling",
        scaling->first_to_stop
            ? mproof_kept_text("The first phase to stop scaling is %s.", scaling->first_to_stop)
            : "Against the run with the fewest ranks.");
    for (size_t line = 0; line < lines.count; line++)
        mproof_draw_curve_legend(canvas, width, line, lines.first[line]->phase);
    struct mproof_xy size = {width / columns, (height - top) / rows};
    for (int i = 0; i < PANELS; i++) {
        int row = i / columns;
        draw_panel(canvas,
                   (struct mproof_box){size.x * (i % columns), top + size.y * row, size.x, size.y},
                   &panels[i], &lines);
    }
}
