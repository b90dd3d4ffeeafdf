/* Charts of lines over a quantity that doubles: cache size, or ranks. */
#pragma once

#include "viz_export/charts/charts.h"

/* DRAM traffic against the size of the last cache, for the job and the phases that move most. */
mproof_chart mproof_draw_miss_curves;

/* Speed-up and each POP efficiency against ranks. Without a series, the picture says so. */
void mproof_draw_scaling(struct mproof_canvas *canvas, const struct mproof_comparison *comparison);

/* The rest is for the files behind this header. */

enum {
    MPROOF_LEGEND_NAME_WIDTH = 170
};

/* Its x-range holds the logarithms, to base 2, of its ends. */
static inline struct mproof_xy mproof_doubling_pixel(const struct mproof_axes *axes, double x,
                                                     double y)
{
    struct mproof_axes across = {axes->box, axes->x, {0, 1}, false}, up = *axes;
    up.x = (struct mproof_range){1, 2};
    return (struct mproof_xy){mproof_axes_pixel(&across, log2(x), 0).x,
                              mproof_axes_pixel(&up, 1, y).y};
}

/* Axes with a tick at each of `ticks` for which there is room. */
void mproof_draw_doubling_axes(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                               const double *ticks, size_t count, const char *(*label)(double),
                               const char *x_title, const char *y_title);

/* The height of a legend with so many entries, each at most MPROOF_LEGEND_NAME_WIDTH wide. */
double mproof_curve_legend_height(double chart_width, size_t entries);

/* The job is the first line, and in ink. */
enum mproof_colour mproof_curve_colour(size_t line);

/* A NULL name is the whole job. */
void mproof_draw_curve_legend(struct mproof_canvas *canvas, double chart_width, size_t line,
                              const char *name);
