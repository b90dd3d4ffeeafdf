/* Axes: from values to pixels, with ticks, grid lines and titles. */
#pragma once

#include "viz_export/draw/canvas.h"

#define MPROOF_SMALL_ALIGNED(how) ((struct mproof_font){11, MPROOF_MUTED, .align = (how)})
#define MPROOF_SMALL_FONT MPROOF_SMALL_ALIGNED(MPROOF_START)

struct mproof_range {
    double low, high;
};

struct mproof_axes {
    struct mproof_box box;
    struct mproof_range x, y;
    bool logarithmic;
};

struct mproof_xy mproof_axes_pixel(const struct mproof_axes *axes, double x, double y);

/* From 0 to a round number that is at least `most`. */
struct mproof_range mproof_round_range(double most);

/* An axis whose title is NULL gets no ticks. An empty title gets ticks alone. */
void mproof_draw_axes(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                      const char *x_title, const char *y_title);

/* The size that the canvas asks for, or else the chart's usual one. */
double mproof_chart_width(const struct mproof_canvas *canvas, double usual);
double mproof_chart_height(const struct mproof_canvas *canvas, double usual);

/* Begins a picture with a heading and, under it, a line that says how to read it. */
void mproof_draw_heading(struct mproof_canvas *canvas, double width, double height,
                         const char *heading, const char *note);

enum {
    MPROOF_LEGEND_ROW = 18
};

/* Entries of a legend wrap. In a narrow chart that takes this much more height. */
static inline double mproof_legend_room(double width)
{
    return width < 560 ? MPROOF_LEGEND_ROW : 0;
}

/* Moves `at` to the next row unless an entry of this width fits in a chart of that one. */
void mproof_legend_wrap(struct mproof_xy *at, double entry_width, double chart_width);

/* Where the entry with this text goes. It moves `at` past it. */
struct mproof_xy mproof_place_legend_swatch(struct mproof_xy *at, const char *text,
                                            double chart_width);

/* Writes the words of a legend's entry, and moves `at` on to the next entry. */
void mproof_draw_legend_text(struct mproof_canvas *canvas, struct mproof_xy *at, const char *text);
void mproof_draw_legend_swatch(struct mproof_canvas *canvas, struct mproof_xy *at,
                               enum mproof_colour colour, const char *text);

/* MPROOF_RAMP_COLOURS colours from `first` on, between the words for their two ends. */
void mproof_draw_legend_ramp(struct mproof_canvas *canvas, struct mproof_xy *at,
                             enum mproof_colour first, const char *low, const char *high);
