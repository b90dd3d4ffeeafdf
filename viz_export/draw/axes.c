/* Linear and logarithmic axes, headings and legends. */
#include "viz_export/draw/axes.h"

#include <math.h>

#include "common/memory.h"
#include "viz_export/draw/labels.h"
#include "viz_export/draw/markup.h"

enum {
    MARGIN = 16,
    HEADING_HEIGHT = 48,
};

/* Finite for any value, since shapes that reach out of sight get written too. */
static double fraction(struct mproof_range range, bool logarithmic, double value)
{
    double part = logarithmic ? log(value / range.low) / log(range.high / range.low)
                              : (value - range.low) / (range.high - range.low);
    return fmin(fmax(part, -100), 100);
}

struct mproof_xy mproof_axes_pixel(const struct mproof_axes *axes, double x, double y)
{
    const struct mproof_box *box = &axes->box;
    return (struct mproof_xy){box->x + box->width * fraction(axes->x, axes->logarithmic, x),
                              box->y + box->height * (1 - fraction(axes->y, axes->logarithmic, y))};
}

/* The least of 1, 2, 5, 10, 20, ... and their tenths that is at least `least`. */
static double round_step(double least)
{
    double decade = pow(10, floor(log10(least)));
    double digit = least / decade;
    return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

struct mproof_range mproof_round_range(double most)
{
    if (!(most > 1e-30 && most < 1e30))
        return (struct mproof_range){0, 1};
    double step = round_step(most / 10);
    return (struct mproof_range){0, step * ceil(most / step)};
}

static void draw_tick(struct mproof_canvas *canvas, const struct mproof_axes *axes, bool upright,
                      double value)
{
    struct mproof_range range = upright ? axes->y : axes->x;
    if (value < range.low * 0.999 || value > range.high * 1.001)
        return;
    struct mproof_group tick = {.origin = mproof_axes_pixel(axes, upright ? axes->x.low : value,
                                                            upright ? value : axes->y.low)};
    struct mproof_xy end = {upright ? axes->box.width : 0, upright ? 0 : -axes->box.height};
    struct mproof_font font = MPROOF_SMALL_ALIGNED(upright ? MPROOF_END : MPROOF_MIDDLE);
    const char *number = mproof_kept_text(value < 1e6 ? "%g" : "%.3g", value);

    canvas->enter(canvas, &tick);
    mproof_draw_line(canvas, (struct mproof_xy){0, 0}, end,
                     (struct mproof_pen){.stroke = MPROOF_GRID, .width = 1});
    canvas->text(canvas, (struct mproof_xy){upright ? -6 : 0, upright ? 0 : 12}, number, font);
    canvas->leave(canvas);
}

static void draw_ticks(struct mproof_canvas *canvas, const struct mproof_axes *axes, bool upright)
{
    struct mproof_range range = upright ? axes->y : axes->x;
    double length = upright ? axes->box.height : axes->box.width;
    if (!axes->logarithmic) {
        double step = fmin(round_step(range.high * (upright ? 22 : 60) / length), range.high);
        for (int i = 0; i * step <= range.high * 1.001; i++)
            draw_tick(canvas, axes, upright, i * step);
        return;
    }
    double per_decade = length / log10(range.high / range.low), gap = upright ? 26 : 44;
    int stride = (int)ceil(gap / per_decade);
    for (int power = (int)floor(log10(range.low)); power <= log10(range.high); power += stride)
        for (int digit = 1; digit < 10; digit++)
            if (digit == 1 || per_decade * log10(10.0 / 9) >= gap ||
                ((digit == 2 || digit == 5) && per_decade * log10(2) >= gap))
                draw_tick(canvas, axes, upright, digit * pow(10, power));
}

void mproof_draw_axes(struct mproof_canvas *canvas, const struct mproof_axes *axes,
                      const char *x_title, const char *y_title)
{
    const struct mproof_box *box = &axes->box;
    double right = box->x + box->width, bottom = box->y + box->height;
    struct mproof_font font = {.size = 12, .colour = MPROOF_INK, .align = MPROOF_MIDDLE};
    if (x_title) {
        draw_ticks(canvas, axes, false);
        canvas->text(canvas, (struct mproof_xy){(box->x + right) / 2, bottom + 31}, x_title, font);
    }
    if (y_title) {
        draw_ticks(canvas, axes, true);
        font.radians = -M_PI_2;
        canvas->text(canvas, (struct mproof_xy){MARGIN + 4, (box->y + bottom) / 2}, y_title, font);
    }
    canvas->path(canvas, (struct mproof_xy[]){{box->x, box->y}, {box->x, bottom}, {right, bottom}},
                 3, (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 1});
}

static bool draws_heading(const struct mproof_canvas *canvas)
{
    return !canvas->in_page && (!canvas->title || *canvas->title);
}

double mproof_chart_width(const struct mproof_canvas *canvas, double usual)
{
    return canvas->size.x ?: usual;
}

/* Every layout has room for a heading, which is cut off the picture if there is none. */
double mproof_chart_height(const struct mproof_canvas *canvas, double usual)
{
    return canvas->size.y ? canvas->size.y + HEADING_HEIGHT * !draws_heading(canvas) : usual;
}

void mproof_draw_heading(struct mproof_canvas *canvas, double width, double height,
                         const char *heading, const char *note)
{
    struct mproof_font font = {.size = 14, .colour = MPROOF_INK, .bold = true};
    double room = width - 2 * MARGIN, top = draws_heading(canvas) ? 0 : HEADING_HEIGHT;
    if (canvas->title && *canvas->title)
        heading = canvas->title;
    if (canvas->in_page)
        mproof_markup(canvas->out, "<figcaption><h3>%s</h3><p class=how>%s</p></figcaption>\n",
                      heading, note);
    canvas->size.x = width;
    canvas->begin(canvas, (struct mproof_box){0, top, width, height - top}, heading);
    if (top > 0)
        return;
    mproof_draw_fitted(canvas, (struct mproof_xy){MARGIN, 20}, heading, font, room);
    mproof_draw_fitted(canvas, (struct mproof_xy){MARGIN, 39}, note, MPROOF_SMALL_FONT, room);
}

void mproof_legend_wrap(struct mproof_xy *at, double entry_width, double chart_width)
{
    if (at->x > MARGIN && at->x + entry_width > chart_width)
        *at = (struct mproof_xy){MARGIN, at->y + MPROOF_LEGEND_ROW};
}

void mproof_draw_legend_text(struct mproof_canvas *canvas, struct mproof_xy *at, const char *text)
{
    canvas->text(canvas, *at, text, MPROOF_SMALL_FONT);
    at->x += mproof_label_width(text, MPROOF_SMALL_FONT) + 14;
}

struct mproof_xy mproof_place_legend_swatch(struct mproof_xy *at, const char *text,
                                            double chart_width)
{
    double width = 15 + mproof_label_width(text, MPROOF_SMALL_FONT);
    mproof_legend_wrap(at, width, chart_width);
    struct mproof_xy place = *at;
    at->x += width + 14;
    return place;
}

void mproof_draw_legend_swatch(struct mproof_canvas *canvas, struct mproof_xy *at,
                               enum mproof_colour colour, const char *text)
{
    struct mproof_xy place = mproof_place_legend_swatch(at, text, canvas->size.x);
    canvas->rectangle(canvas, (struct mproof_box){place.x, place.y - 5, 10, 10}, colour);
    canvas->text(canvas, (struct mproof_xy){place.x + 15, place.y}, text, MPROOF_SMALL_FONT);
}

void mproof_draw_legend_ramp(struct mproof_canvas *canvas, struct mproof_xy *at,
                             enum mproof_colour first, const char *low, const char *high)
{
    struct mproof_font font = MPROOF_SMALL_ALIGNED(MPROOF_END);
    at->x += mproof_label_width(low, font);
    canvas->text(canvas, *at, low, font);
    at->x += 5;
    for (int i = 0; i < MPROOF_RAMP_COLOURS; i++)
        canvas->rectangle(canvas, (struct mproof_box){at->x + 11 * i, at->y - 5, 11, 10},
                          first + i);
    at->x += 11 * MPROOF_RAMP_COLOURS + 5;
    mproof_draw_legend_text(canvas, at, high);
}
