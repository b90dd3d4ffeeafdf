/* What the charts of curves share. */
#include "viz_export/charts/curves.h"

#include "viz_export/draw/labels.h"

enum {
    MARGIN = 16,
    LEGEND_COLUMN = MPROOF_LEGEND_NAME_WIDTH + 30,
};

void mproof_draw_doubling_axes(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                               const double *ticks, size_t count, const char *(*label)(double),
                               const char *x_title, const char *y_title)
{
    const struct mproof_box *box = &axes->box;
    struct mproof_font font = MPROOF_SMALL_ALIGNED(MPROOF_MIDDLE);
    double bottom = box->y + box->height, free_from = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double x = mproof_doubling_pixel(axes, ticks[i], axes->y.high).x;
        double half = mproof_label_width(label(ticks[i]), font) / 2;
        if (x - half < free_from)
            continue;
        free_from = x + half + 6;
        mproof_draw_line(canvas, (struct mproof_xy){x, box->y}, (struct mproof_xy){x, bottom},
                         (struct mproof_pen){.stroke = MPROOF_GRID, .width = 1});
        canvas->text(canvas, (struct mproof_xy){x, bottom + 12}, label(ticks[i]), font);
    }
    struct mproof_axes upright = *axes;
    upright.x = (struct mproof_range){1, 2};
    mproof_draw_axes(canvas, &upright, NULL, y_title);
    mproof_draw_fitted(canvas, (struct mproof_xy){box->x + box->width / 2, bottom + 29}, x_title,
                       (struct mproof_font){12, MPROOF_INK, .align = MPROOF_MIDDLE},
                       box->width + 2 * MARGIN);
}

static size_t legend_columns(double chart_width)
{
    return (size_t)fmax((chart_width - MARGIN) / LEGEND_COLUMN, 1);
}

double mproof_curve_legend_height(double chart_width, size_t entries)
{
    return MPROOF_LEGEND_ROW * ceil((double)entries / (double)legend_columns(chart_width));
}

enum mproof_colour mproof_curve_colour(size_t line)
{
    return line ? mproof_series_colour(line - 1) : MPROOF_INK;
}

void mproof_draw_curve_legend(struct mproof_canvas *canvas, double chart_width, size_t line,
                              const char *name)
{
    size_t column = line % legend_columns(chart_width), row = line / legend_columns(chart_width);
    struct mproof_xy at = {MARGIN + LEGEND_COLUMN * (double)column,
                           MPROOF_CHART_TOP + 4 + MPROOF_LEGEND_ROW * (double)row};
    mproof_draw_legend_swatch(
        canvas, &at, mproof_curve_colour(line),
        mproof_label_fit(name ?: "Whole job", MPROOF_SMALL_FONT, MPROOF_LEGEND_NAME_WIDTH));
}
