/* The roofline as a still picture. The page, which must zoom, draws the same scene by script. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "viz_export/charts/charts.h"
#include "viz_export/charts/marks.h"
#include "viz_export/draw/labels.h"

enum {
    WIDTH = 900,
    HEIGHT = 508,
    LABEL_WIDTH = 250,
    MOST_LABELS = 14, /* more would bury the dots */
    EDGE = 14,        /* from the right edge to the dots that lie beyond it */
};

struct chart {
    struct mproof_canvas *canvas;
    const struct mproof_scene *scene;
    struct mproof_axes axes;
    struct mproof_room room;
};

/* `at` is an intensity and a rate. */
static struct mproof_xy pixel_of(const struct chart *chart, struct mproof_xy at)
{
    struct mproof_xy pixel = mproof_axes_pixel(&chart->axes, at.x, at.y);
    if (isinf(at.x))
        pixel.x = chart->axes.box.x + chart->axes.box.width - EDGE;
    return pixel;
}

static struct mproof_xy roof_end(const struct chart *chart, const struct mproof_scene_roof *roof,
                                 int end)
{
    return mproof_axes_pixel(&chart->axes, roof->ends[end].x, roof->ends[end].y);
}

static bool extent_pixels(const struct chart *chart, const struct mproof_scene_dot *dot,
                          struct mproof_xy ends[2])
{
    struct mproof_range extent = mproof_mark_extent(chart->scene, dot);
    ends[0] = mproof_axes_pixel(&chart->axes, extent.low, dot->at.y);
    ends[1] = mproof_axes_pixel(&chart->axes, extent.high, dot->at.y);
    return extent.low < extent.high;
}

/* Labels must keep clear of everything, so all shapes take their room before any is placed. */
static void reserve_shapes(struct chart *chart)
{
    const struct mproof_scene *scene = chart->scene;
    for (size_t i = 0; i < scene->roofs.count; i++) {
        const struct mproof_scene_roof *roof = &scene->roofs.rows[i];
        if (roof->drawn)
            mproof_room_take_line(&chart->room, roof_end(chart, roof, 0), roof_end(chart, roof, 1));
    }
    for (size_t i = 0; i < scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &scene->dots.rows[i];
        double side = 2 * mproof_mark_radius(scene, dot);
        struct mproof_xy ends[2];
        if (extent_pixels(chart, dot, ends))
            mproof_room_take_line(&chart->room, ends[0], ends[1]);
        if (dot->from.y)
            mproof_room_take_line(&chart->room, pixel_of(chart, dot->from),
                                  pixel_of(chart, dot->at));
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
            struct mproof_xy at = {dot->intensities[level], dot->at.y};
            if (!isnan(at.x))
                mproof_room_take(&chart->room,
                                 (struct mproof_patch){pixel_of(chart, at), .size = {side, side}});
        }
    }
}

static void draw_roof(struct chart *chart, const struct mproof_scene_roof *roof)
{
    struct mproof_canvas *canvas = chart->canvas;
    struct mproof_xy from = roof_end(chart, roof, roof->flat),
                     to = roof_end(chart, roof, !roof->flat);
    struct mproof_pen pen = mproof_roof_pen(chart->scene, roof);
    struct mproof_font font = {.size = 11, .colour = pen.stroke};
    struct mproof_label label = mproof_label_line(&chart->room, roof->label, font, from, to);
    canvas->enter(canvas, &(struct mproof_group){.details = roof->label});
    mproof_draw_line(canvas, from, to, pen);
    if (label.placed)
        canvas->text(canvas, label.at, roof->label, label.font);
    canvas->leave(canvas);
}

static void draw_link(const struct chart *chart, struct mproof_xy from, struct mproof_xy to,
                      double width)
{
    mproof_draw_line(chart->canvas, from, to,
                     (struct mproof_pen){.stroke = MPROOF_MUTED, .width = width});
}

static void draw_arrow(const struct chart *chart, const struct mproof_scene_dot *dot)
{
    struct mproof_xy from = pixel_of(chart, dot->from), to = pixel_of(chart, dot->at);
    double length = hypot(to.x - from.x, to.y - from.y);
    double tip = mproof_mark_radius(chart->scene, dot) + 1, base = tip + 8;
    draw_link(chart, from, to, 1.2);
    if (length < base + tip)
        return;
    struct mproof_xy back = {(from.x - to.x) / length, (from.y - to.y) / length};
    struct mproof_xy head[] = {
        {to.x + back.x * tip, to.y + back.y * tip},
        {to.x + back.x * base - back.y * 3.5, to.y + back.y * base + back.x * 3.5},
        {to.x + back.x * base + back.y * 3.5, to.y + back.y * base - back.x * 3.5}};
    chart->canvas->path(chart->canvas, head, 3, (struct mproof_pen){.fill = MPROOF_MUTED});
}

static void draw_marks(const struct chart *chart, const struct mproof_scene_dot *dot)
{
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        struct mproof_xy at = {dot->intensities[level], dot->at.y};
        if (!mproof_scene_contains(chart->scene, at))
            continue;
        struct mproof_group group = {pixel_of(chart, at),
                                     .details = mproof_mark_details(chart->scene, dot, level)};
        chart->canvas->enter(chart->canvas, &group);
        mproof_draw_mark(chart->canvas, chart->scene, dot, level);
        chart->canvas->leave(chart->canvas);
    }
}

static bool draw_dot_label(struct chart *chart, const struct mproof_scene_dot *dot)
{
    const char *text =
        mproof_mark_label(chart->scene, dot, fmin(LABEL_WIDTH, chart->axes.box.width / 2));
    struct mproof_xy at = pixel_of(chart, dot->at);
    double radius = mproof_mark_radius(chart->scene, dot);
    struct mproof_label label =
        mproof_label_dot(&chart->room, text, MPROOF_LABEL_FONT(dot->whole), at, radius);
    if (!label.placed)
        return false;
    struct mproof_xy way = {label.at.x - at.x, label.at.y - at.y};
    double part = radius / hypot(way.x, way.y);
    if (label.far)
        draw_link(chart, (struct mproof_xy){at.x + way.x * part, at.y + way.y * part}, label.at,
                  0.7);
    chart->canvas->text(chart->canvas, label.at, text, label.font);
    return true;
}

static void draw_dots(struct chart *chart)
{
    int labels = 0;
    for (size_t i = 0; i < chart->scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &chart->scene->dots.rows[i];
        if (dot->from.y)
            draw_arrow(chart, dot);
        struct mproof_xy ends[2];
        if (extent_pixels(chart, dot, ends))
            draw_link(chart, ends[0], ends[1], 0.7);
        draw_marks(chart, dot);
        if (dot->label && !dot->minor && labels < MOST_LABELS &&
            mproof_scene_contains(chart->scene, dot->at))
            labels += draw_dot_label(chart, dot);
    }
}

/* Returns how far below `top` its last row lies. Without a canvas it only measures that. */
static double draw_legend(struct mproof_canvas *canvas, const struct mproof_scene *scene,
                          double top, double width)
{
    struct mproof_xy at = {16, top};
    for (const struct mproof_legend_key *key = mproof_mark_keys(scene); key->text; key++) {
        const char *text = mproof_label_fit(key->text, MPROOF_SMALL_FONT, width - 50);
        double entry_width = 18 + mproof_label_width(text, MPROOF_SMALL_FONT);
        mproof_legend_wrap(&at, entry_width, width);
        if (canvas) {
            mproof_draw_key(canvas, key, (struct mproof_xy){at.x + 7, at.y});
            canvas->text(canvas, (struct mproof_xy){at.x + 18, at.y}, text, MPROOF_SMALL_FONT);
        }
        at.x += entry_width + 12;
    }
    return at.y - top;
}

static void explain_absence(struct chart *chart)
{
    const struct mproof_box *box = &chart->axes.box;
    struct mproof_font font = {
        .size = 12, .colour = MPROOF_INK, .align = MPROOF_MIDDLE, .halo = true};
    struct mproof_xy at = {box->x + box->width / 2, box->y + box->height - 24};
    mproof_room_take(&chart->room, (struct mproof_patch){at, {box->width, 20}, .is_text = true});
    mproof_draw_fitted(chart->canvas, at, chart->scene->why_empty, font, box->width - 20);
}

void mproof_draw_roofline(struct mproof_canvas *canvas, const struct mproof_scene *scene)
{
    double width = mproof_chart_width(canvas, WIDTH), wrapped = draw_legend(NULL, scene, 0, width);
    double height = mproof_chart_height(canvas, HEIGHT + wrapped);
    struct mproof_box box = {76, MPROOF_CHART_TOP, width - 100,
                             fmax(height - wrapped - MPROOF_CHART_TOP - 72, 40)};
    struct chart chart = {canvas, scene, {box, scene->x, scene->y, true}, {.bounds = box}};
    mproof_draw_heading(canvas, width, height, scene->heading, scene->note);
    mproof_draw_axes(canvas, &chart.axes, mproof_scene_x_title(scene), "Performance (GFLOP/s)");
    if (scene->why_empty)
        explain_absence(&chart);
    else
        draw_legend(canvas, scene, box.y + box.height + 54, width);

    reserve_shapes(&chart);
    canvas->enter(canvas, &(struct mproof_group){.clip = &box});
    for (size_t i = 0; i < scene->roofs.count; i++)
        if (scene->roofs.rows[i].drawn)
            draw_roof(&chart, &scene->roofs.rows[i]);
    draw_dots(&chart);
    canvas->leave(canvas);
    free(chart.room.taken);
}
