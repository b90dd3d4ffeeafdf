/* The job's FLOP rate, DRAM bandwidth and MPI share over time, as three panels. */
#include <math.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/charts/charts.h"
#include "viz_export/summary.h"

enum panel {
    FLOPS,
    DRAM,
    MPI,
    PANEL_COUNT,
};

enum {
    WIDTH = 2 * MPROOF_CHART_WIDTH,
    HEIGHT = 396,
    PANEL_GAP = 20,
};

static double value(const struct mproof_interval *interval, enum panel panel)
{
    return panel == FLOPS  ? interval->gflops
           : panel == DRAM ? interval->dram_gbytes_per_s
                           : 100 * interval->mpi_share;
}

/* Steps, because a sample is the mean of its interval. Unknown stretches stay empty. */
static void draw_steps(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                       const struct mproof_analysis *analysis, enum panel panel)
{
    enum mproof_colour colour = mproof_series_colour(panel == FLOPS ? 0 : PANEL_COUNT - panel);
    size_t count = analysis->series.count, used = 1;
    struct mproof_xy *points = mproof_kept_array(2 * count + 2, struct mproof_xy);
    for (size_t i = 0; i <= count; i++) {
        const struct mproof_interval *at = &analysis->series.rows[i];
        if (i < count && isfinite(value(at, panel))) {
            points[used++] = mproof_axes_pixel(axes, at->start_seconds, value(at, panel));
            points[used++] =
                mproof_axes_pixel(axes, at->start_seconds + at->seconds, value(at, panel));
        } else if (used > 1) {
            points[0] = (struct mproof_xy){points[1].x, axes->box.y + axes->box.height};
            points[used] = (struct mproof_xy){points[used - 1].x, points[0].y};
            canvas->path(canvas, points, used + 1,
                         (struct mproof_pen){colour, .transparency = 0.8});
            canvas->path(canvas, points + 1, used - 1,
                         (struct mproof_pen){.stroke = colour, .width = 1.5});
            used = 1;
        }
    }
}

/* Invisible columns through all panels, which carry the figures for hovering. */
static void draw_details(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                         const struct mproof_interval *at)
{
    double left = mproof_axes_pixel(axes, at->start_seconds, 0).x;
    double right = mproof_axes_pixel(axes, at->start_seconds + at->seconds, 0).x;
    const char *details = mproof_kept_text(
        "at %s\n%s\nDRAM: %s\nin MPI: %s", MPROOF_TIME(at->start_seconds),
        mproof_scaled(at->gflops * 1e9, "FLOP/s").text,
        mproof_scaled(at->dram_gbytes_per_s * 1e9, "B/s").text, mproof_percent(at->mpi_share).text);
    canvas->enter(canvas, &(struct mproof_group){.role = "interval", .details = details});
    canvas->rectangle(canvas,
                      (struct mproof_box){left, MPROOF_CHART_TOP, right - left,
                                          axes->box.y + axes->box.height - MPROOF_CHART_TOP},
                      MPROOF_CLEAR);
    canvas->leave(canvas);
}

void mproof_draw_series(struct mproof_canvas *canvas, const struct mproof_analysis *analysis)
{
    static const char *const titles[PANEL_COUNT] = {"GFLOP/s", "DRAM GB/s", "% in MPI"};
    static const char heading[] = "FLOP rate, memory bandwidth and MPI share";
    static const char *const notes[2][2] = {
        {"All nodes together.", "All nodes together. The DRAM bandwidth is an estimate."},
        {"All nodes together. The FLOP rate is an estimate.",
         "All nodes together. The FLOP rate and the DRAM bandwidth are estimates."},
    };
    double width = mproof_chart_width(canvas, WIDTH), height = mproof_chart_height(canvas, HEIGHT);
    double panel_step = (height - MPROOF_CHART_TOP - 28) / PANEL_COUNT;
    if (analysis->series.count == 0) {
        mproof_draw_heading(canvas, width, MPROOF_CHART_TOP, heading,
                            "The profile has no time series.");
        return;
    }
    mproof_draw_heading(
        canvas, width, height, heading,
        notes[mproof_rate_is_rough(&analysis->job.dot)][analysis->job.dot.dram_estimated]);
    const struct mproof_interval *last = &analysis->series.rows[analysis->series.count - 1];
    struct mproof_axes axes = {{76, MPROOF_CHART_TOP, width - 100, panel_step - PANEL_GAP},
                               .x = {0, fmax(last->start_seconds + last->seconds, 1e-9)}};
    for (int panel = 0; panel < PANEL_COUNT; panel++) {
        double most = NAN;
        for (size_t i = 0; i < analysis->series.count; i++)
            most = fmax(most, value(&analysis->series.rows[i], panel));
        axes.box.y = MPROOF_CHART_TOP + panel * panel_step;
        axes.y = mproof_round_range(panel == MPI ? 100 : most);
        mproof_draw_axes(canvas, &axes, panel == MPI ? "Seconds" : NULL, titles[panel]);
        draw_steps(canvas, &axes, analysis, panel);
        if (isnan(most))
            canvas->text(canvas, (struct mproof_xy){axes.box.x + 12, axes.box.y + 20},
                         "not counted", MPROOF_SMALL_FONT);
    }
    for (size_t i = 0; i < analysis->series.count; i++)
        draw_details(canvas, &axes, &analysis->series.rows[i]);
}
