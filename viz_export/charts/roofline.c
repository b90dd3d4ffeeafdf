/* The roofline. Its groups carry their coordinates as facts, so that the page can zoom. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/names.h"
#include "viz_export/charts/charts.h"
#include "viz_export/charts/marks.h"
#include "viz_export/draw/labels.h"

enum {
    WIDTH = 900,
    LABEL_WIDTH = 250,
    MOST_LABELS = 14, /* more would bury the dots; the page shows the others on zooming in */
    MINOR_LABEL_ZOOM = 2,
    EDGE = 14, /* from the right edge to the dots that lie beyond it */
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

static struct mproof_group anchor(const struct chart *chart, struct mproof_xy at, const char *role)
{
    return (struct mproof_group){
        .role = role,
        .origin = pixel_of(chart, at),
        .hidden = !mproof_scene_contains(chart->scene, at),
        .facts = {{"x", at.x}, {"y", at.y}},
    };
}

static struct mproof_xy roof_end(const struct chart *chart, const struct mproof_scene_roof *roof,
                                 int end)
{
    return mproof_axes_pixel(&chart->axes, roof->ends[end].x, roof->ends[end].y);
}

/* A line through a dot's levels, or else the range of intensities that the model allows. */
static bool extent_pixels(const struct chart *chart, const struct mproof_scene_dot *mark,
                          struct mproof_xy ends[2])
{
    const struct mproof_dot *dot = mark->dot;
    struct mproof_range extent = {NAN, NAN};
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        extent.low = fmin(extent.low, mark->intensities[level]);
        extent.high = fmax(extent.high, mark->intensities[level]);
    }
    double error = mproof_dram_uncertainty(dot);
    if (chart->scene->view == MPROOF_VIEW_DRAM && error > 0.1 && !mark->minor &&
        chart->scene->scope < MPROOF_SCOPE_NODES)
        extent =
            (struct mproof_range){extent.low / (1 + error), extent.high / fmax(1 - error, 0.1)};
    ends[0] = mproof_axes_pixel(&chart->axes, extent.low, dot->gflops);
    ends[1] = mproof_axes_pixel(&chart->axes, extent.high, dot->gflops);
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

/* The group stands at the dot, or at the end of the roof, with which the page moves the label. */
static void draw_label(struct mproof_canvas *canvas, const struct mproof_label *label,
                       const char *text, struct mproof_group group, double radius)
{
    group.role = "label";
    group.hidden = !label->placed;
    canvas->enter(canvas, &group);
    struct mproof_xy at = {label->at.x - group.origin.x, label->at.y - group.origin.y};
    double part = radius / hypot(at.x, at.y);
    if (label->far)
        mproof_draw_line(canvas, (struct mproof_xy){at.x * part, at.y * part}, at,
                         (struct mproof_pen){.stroke = MPROOF_MUTED, .width = 0.7});
    canvas->text(canvas, at, text, label->font);
    canvas->leave(canvas);
}

struct drawn_roof {
    struct mproof_xy ends[2]; /* first the one at which its label belongs */
    struct mproof_label label;
};

static struct drawn_roof lay_out_roof(struct chart *chart, const struct mproof_scene_roof *roof)
{
    bool flat = roof->flat;
    struct mproof_xy ends[2] = {roof_end(chart, roof, 0), roof_end(chart, roof, 1)};
    struct drawn_roof drawn = {.ends = {ends[flat], ends[!flat]}};
    struct mproof_xy towards = drawn.ends[1];
    if (!(ends[0].x < ends[1].x)) { /* out of sight, but its label needs the direction */
        struct mproof_xy from = mproof_axes_pixel(&chart->axes, 1, 1);
        struct mproof_xy to = mproof_axes_pixel(&chart->axes, flat ? 0.5 : 2, flat ? 1 : 2);
        towards =
            (struct mproof_xy){drawn.ends[0].x + to.x - from.x, drawn.ends[0].y + to.y - from.y};
    }
    struct mproof_font font = {.size = 11, .colour = mproof_roof_colour(chart->scene, roof)};
    drawn.label = mproof_label_line(&chart->room, roof->label, font, drawn.ends[0], towards);
    return drawn;
}

/* Roofs that the reader can switch on get places too, but keep no dot's label away. */
static struct drawn_roof *lay_out_roofs(struct chart *chart)
{
    const struct mproof_scene *scene = chart->scene;
    struct drawn_roof *drawn = mproof_kept_array(scene->roofs.count, struct drawn_roof);
    size_t taken = 0;
    for (int hidden = 0; hidden < 2; hidden++) {
        taken = chart->room.count;
        for (size_t i = 0; i < scene->roofs.count; i++)
            if (scene->roofs.rows[i].hidden == hidden)
                drawn[i] = lay_out_roof(chart, &scene->roofs.rows[i]);
    }
    chart->room.count = taken;
    return drawn;
}

static void draw_roof(struct mproof_canvas *canvas, const struct mproof_scene_roof *roof,
                      const struct drawn_roof *drawn)
{
    struct mproof_group group = {
        .role = roof->flat ? "roof flat" : "roof sloped",
        .name = roof->roof->name,
        .details = roof->label,
        .hidden = !roof->drawn,
        .facts = {{"rate", roof->rate}, {"spare", roof->hidden}},
    };
    canvas->enter(canvas, &group);
    mproof_draw_line(canvas, drawn->ends[0], drawn->ends[1],
                     (struct mproof_pen){
                         .stroke = drawn->label.font.colour,
                         .width = roof->applies ? 2 : 1.1,
                         .dash = roof->roof->origin == MPROOF_ROOF_MEASURED ? 0 : 5,
                     });
    draw_label(canvas, &drawn->label, roof->label, (struct mproof_group){.origin = drawn->ends[0]},
               0);
    canvas->leave(canvas);
}

static void draw_roofs(struct chart *chart)
{
    const struct mproof_scene *scene = chart->scene;
    struct drawn_roof *drawn = lay_out_roofs(chart);
    for (size_t series = 0; series < scene->series_count; series++) {
        struct mproof_group group = {
            .role = "series",
            .name = scene->series[series].type,
            .facts = {{"cores", scene->series[series].cores}},
        };
        chart->canvas->enter(chart->canvas, &group);
        for (size_t i = 0; i < scene->roofs.count; i++)
            if (scene->roofs.rows[i].series == series)
                draw_roof(chart->canvas, &scene->roofs.rows[i], &drawn[i]);
        chart->canvas->leave(chart->canvas);
    }
}

static void draw_link(const struct chart *chart, struct mproof_xy from, struct mproof_xy to,
                      double width)
{
    chart->canvas->enter(chart->canvas, &(struct mproof_group){.role = "link"});
    mproof_draw_line(chart->canvas, from, to,
                     (struct mproof_pen){.stroke = MPROOF_MUTED, .width = width});
    chart->canvas->leave(chart->canvas);
}

static void draw_arrow(const struct chart *chart, const struct mproof_scene_dot *dot)
{
    struct mproof_xy from = pixel_of(chart, dot->from), to = pixel_of(chart, dot->at);
    double length = hypot(to.x - from.x, to.y - from.y);
    double tip = mproof_mark_radius(chart->scene, dot) + 1, base = tip + 8;
    draw_link(chart, from, to, 1.2);
    if (length == 0)
        return;
    struct mproof_xy back = {(from.x - to.x) / length, (from.y - to.y) / length};
    struct mproof_xy head[] = {{back.x * tip, back.y * tip},
                               {back.x * base - back.y * 3.5, back.y * base + back.x * 3.5},
                               {back.x * base + back.y * 3.5, back.y * base - back.x * 3.5}};
    struct mproof_group group = anchor(chart, dot->at, "arrowhead");
    group.facts[2] = (struct mproof_fact){"zoom", (base + tip) / length};
    group.hidden |= length < base + tip;
    chart->canvas->enter(chart->canvas, &group);
    chart->canvas->path(chart->canvas, head, 3, (struct mproof_pen){.fill = MPROOF_MUTED});
    chart->canvas->leave(chart->canvas);
}

static void draw_marks(const struct chart *chart, const struct mproof_scene_dot *dot)
{
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        struct mproof_xy at = {dot->intensities[level], dot->at.y};
        if (isnan(at.x))
            continue;
        struct mproof_group group = anchor(chart, at, "dot");
        group.details = mproof_mark_details(chart->scene, dot, level);
        chart->canvas->enter(chart->canvas, &group);
        mproof_draw_mark(chart->canvas, chart->scene, dot, level);
        chart->canvas->leave(chart->canvas);
    }
}

static bool draw_dot_label(struct chart *chart, const struct mproof_scene_dot *dot, bool wanted)
{
    const struct mproof_scene *scene = chart->scene;
    struct mproof_font font = {
        .size = 11.5, .colour = MPROOF_INK, .bold = dot->whole, .halo = true};
    bool is_code = scene->scope == MPROOF_SCOPE_FUNCTIONS || scene->scope == MPROOF_SCOPE_LOOPS;
    const char *name = is_code ? mproof_keep(mproof_name_brief(dot->label)) : dot->label;
    const char *text = mproof_label_fit(name, font, LABEL_WIDTH);
    struct mproof_group group = anchor(chart, dot->at, NULL);
    double radius = mproof_mark_radius(scene, dot);
    struct mproof_label label = mproof_label_dot(wanted && !group.hidden ? &chart->room : NULL,
                                                 text, font, group.origin, radius);
    if (!label.placed &&
        label.at.x + mproof_label_width(text, font) > chart->axes.box.x + chart->axes.box.width) {
        label.at.x = 2 * group.origin.x - label.at.x;
        label.font.align = MPROOF_END;
    }
    group.facts[2] = (struct mproof_fact){"zoom", dot->minor ? MINOR_LABEL_ZOOM : NAN};
    draw_label(chart->canvas, &label, text, group, radius);
    return label.placed;
}

static void enter_subject(const struct chart *chart, const struct mproof_scene_dot *dot)
{
    enum mproof_scope scope = chart->scene->scope;
    const char *table =
        mproof_scopes[scope == MPROOF_SCOPE_TYPES ? MPROOF_SCOPE_PHASES : scope].word;
    const char *row = dot->row != SIZE_MAX ? mproof_kept_text("%s-%zu", table, dot->row) : NULL;
    struct mproof_group group = {
        .role = "subject",
        .name = dot->whole ? "job" : row,
        .facts = {{"share", dot->time_share}, {"vector", dot->dot->vector_share}},
    };
    chart->canvas->enter(chart->canvas, &group);
}

static void draw_dots(struct chart *chart)
{
    int labels = 0;
    for (size_t i = 0; i < chart->scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &chart->scene->dots.rows[i];
        enter_subject(chart, dot);
        if (dot->from.y)
            draw_arrow(chart, dot);
        struct mproof_xy ends[2];
        if (extent_pixels(chart, dot, ends))
            draw_link(chart, ends[0], ends[1], 0.7);
        draw_marks(chart, dot);
        if (dot->label)
            labels += draw_dot_label(chart, dot, labels < MOST_LABELS && !dot->minor);
        chart->canvas->leave(chart->canvas);
    }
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
    struct mproof_box box = {76, MPROOF_CHART_TOP, WIDTH - 100, 380};
    struct chart chart = {canvas, scene, {box, scene->x, scene->y, true}, {.bounds = box}};
    struct mproof_box legend = {box.x, box.y + box.height + 54, box.width,
                                mproof_legend_height(scene)};
    mproof_draw_heading(canvas, WIDTH, legend.y + legend.height, scene->heading, scene->note);
    mproof_draw_axes(canvas, &chart.axes, mproof_scene_x_title(scene), "Performance (GFLOP/s)");
    if (scene->why_empty)
        explain_absence(&chart);
    else
        mproof_draw_mark_legend(canvas, scene, legend);

    reserve_shapes(&chart);
    struct mproof_group group = {
        .role = "plot",
        .clip = &box,
        .facts = {{"left", scene->x.low},
                  {"right", scene->x.high},
                  {"bottom", scene->y.low},
                  {"top", scene->y.high}},
    };
    canvas->enter(canvas, &group);
    draw_roofs(&chart);
    draw_dots(&chart);
    canvas->leave(canvas);
    free(chart.room.taken);
}
