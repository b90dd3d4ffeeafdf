/* The look of the roofline's dots. Shape always repeats what colour says, except for time. */
#include "viz_export/charts/marks.h"

#include <math.h>
#include <string.h>

#include "viz_export/draw/labels.h"
#include "viz_export/summary.h"

enum shape {
    CIRCLE,
    SQUARE,
    DIAMOND,
    TRIANGLE,
    WEDGE,
    HEXAGON,
    ARROW, /* lies off the chart, to the right */
};

enum {
    LEGEND_ROW = 18,
    SERIES_PER_ROW = 2,
    MOST_NAME_BYTES = 400,
};

static void draw_shape(struct mproof_canvas *canvas, struct mproof_xy centre, enum shape shape,
                       double radius, struct mproof_pen pen)
{
    static const struct {
        int corners;
        double first_degrees, stretch;
    } polygons[] = {
        [SQUARE] = {4, 45, 1.2}, [DIAMOND] = {4, 0, 1.2}, [TRIANGLE] = {3, -90, 1.3},
        [WEDGE] = {3, 90, 1.3},  [HEXAGON] = {6, 0, 1.1}, [ARROW] = {3, 0, 1.2},
    };
    if (shape == CIRCLE) {
        canvas->circle(canvas, centre, radius, pen);
        return;
    }
    struct mproof_xy points[6];
    int corners = polygons[shape].corners;
    for (int i = 0; i < corners; i++) {
        double angle = polygons[shape].first_degrees * M_PI / 180 + 2 * M_PI * i / corners;
        points[i] = (struct mproof_xy){centre.x + radius * polygons[shape].stretch * cos(angle),
                                       centre.y + radius * polygons[shape].stretch * sin(angle)};
    }
    canvas->path(canvas, points, corners, pen);
}

/* Levels are numbered from DRAM inwards, and the rare HBM comes last. */
static int level_style(enum mproof_level level)
{
    static const int styles[MPROOF_LEVEL_COUNT] = {3, 2, 1, 4, 0};
    return styles[level];
}

static bool shows_levels(const struct mproof_scene *scene)
{
    return scene->view == MPROOF_VIEW_HIERARCHICAL;
}

static struct mproof_pen mark_pen(enum mproof_colour fill, bool estimated)
{
    return (struct mproof_pen){fill, MPROOF_INK, estimated ? 1.2 : 0.8, estimated ? 2.5 : 0,
                               estimated ? 0.35 : 0};
}

static bool bytes_are_estimated(const struct mproof_dot *dot, enum mproof_level level)
{
    return level != MPROOF_LEVEL_L1 && (level < MPROOF_LEVEL_HBM || dot->dram_estimated);
}

static bool is_estimate(const struct mproof_dot *dot, enum mproof_level level)
{
    return dot->time_estimated || dot->undercounted || mproof_rate_is_rough(dot) ||
           bytes_are_estimated(dot, level);
}

static double weight(const struct mproof_scene_dot *dot)
{
    return sqrt(fmin(fmax(dot->time_share, 0), 1));
}

static bool is_crowded(const struct mproof_scene *scene)
{
    return scene->scope >= MPROOF_SCOPE_NODES && scene->dots.count > 16;
}

double mproof_mark_radius(const struct mproof_scene *scene, const struct mproof_scene_dot *dot)
{
    bool several_each = shows_levels(scene) || scene->series_count > 1;
    return 3.5 + weight(dot) * (is_crowded(scene) ? 1 : several_each ? 5 : 9);
}

void mproof_draw_mark(struct mproof_canvas *canvas, const struct mproof_scene *scene,
                      const struct mproof_scene_dot *dot, enum mproof_level level)
{
    enum shape shape = shows_levels(scene) ? (size_t)level_style(level) : dot->series;
    if (isinf(dot->intensities[level]))
        shape = ARROW;
    enum mproof_colour colour = scene->series_count > 1 ? mproof_series_colour(dot->series)
                                : shows_levels(scene)   ? mproof_series_colour(level_style(level))
                                                        : mproof_ramp_colour(weight(dot));
    struct mproof_pen pen = mark_pen(colour, is_estimate(dot->dot, level));
    if (is_crowded(scene) || dot->minor) {
        pen.width *= 0.6;
        pen.dash *= 0.6;
    }
    draw_shape(canvas, (struct mproof_xy){0, 0}, shape, mproof_mark_radius(scene, dot), pen);
}

enum mproof_colour mproof_roof_colour(const struct mproof_scene *scene,
                                      const struct mproof_scene_roof *roof)
{
    if (scene->series_count > 1)
        return mproof_series_colour(roof->series);
    for (int level = 0; shows_levels(scene) && level < MPROOF_LEVEL_COUNT; level++)
        if (!strcasecmp(roof->roof->name, mproof_level_names[level]))
            return mproof_series_colour(level_style(level));
    return roof->applies ? MPROOF_INK : MPROOF_MUTED;
}

static void describe_traffic(FILE *out, const struct mproof_dot *dot, enum mproof_level level)
{
    const struct mproof_level_traffic *traffic = &dot->at[level];
    const char *name = mproof_level_names[level];
    if (traffic->intensity > 0)
        fprintf(out, "\n%s: %s FLOP/B, %s", name, mproof_rounded(traffic->intensity).text,
                mproof_scaled(traffic->gbytes_per_s * 1e9, "B/s").text);
    else
        fprintf(out, "\n%s: no traffic", name);
    if (level == MPROOF_LEVEL_DRAM && mproof_dram_uncertainty(dot) > 0)
        fprintf(out, " (estimate, ±%s)", mproof_percent(mproof_dram_uncertainty(dot)).text);
    else if (bytes_are_estimated(dot, level))
        fputs(" (estimate)", out);
}

const char *mproof_mark_details(const struct mproof_scene *scene,
                                const struct mproof_scene_dot *mark, enum mproof_level level)
{
    const struct mproof_dot *dot = mark->dot;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    const char *name = mark->whole ? "whole job" : dot->name;
    fprintf(out, "%.*s", mproof_text_whole_bytes(name, MOST_NAME_BYTES), name);
    if (mark->node)
        fprintf(out, " on %s", mark->node);
    if (scene->series_count > 1)
        fprintf(out, "\n%s", scene->series[mark->series].name);
    fprintf(out, "\n%s%s", MPROOF_TIME(mproof_own_seconds(dot)),
            dot->time_estimated ? " (sampled)" : "");
    if (isfinite(mark->time_share))
        fprintf(out, ", %s %s", mproof_percent(mark->time_share).text,
                scene->scope >= MPROOF_SCOPE_NODES ? "outside MPI" : "of the time");
    fprintf(out, "\n%s%s", dot->undercounted ? "at least " : "",
            mproof_scaled(dot->gflops * 1e9, "FLOP/s").text);
    if (mproof_flops_are_rough(dot) && isfinite(mproof_flops_uncertainty(dot)))
        fprintf(out, " (extrapolated, ±%s)", mproof_percent(mproof_flops_uncertainty(dot)).text);
    else if (mproof_flops_are_rough(dot))
        fputs(" (extrapolated)", out);
    if (dot->rate_estimated)
        fputs(" (slowed by counting)", out);
    if (isfinite(dot->vector_share))
        fprintf(out, ", %s vectorised", mproof_percent(dot->vector_share).text);
    describe_traffic(out, dot, level);
    if (dot->bound && dot->limit)
        fprintf(out, "\n%s-bound, at %s of the %s roof", dot->bound,
                mproof_percent(dot->roof_share).text, dot->limit);
    fclose(out);
    return mproof_keep(text);
}

static void draw_key(struct mproof_canvas *canvas, struct mproof_xy *at, enum shape shape,
                     struct mproof_pen pen, const char *text)
{
    draw_shape(canvas, (struct mproof_xy){at->x + 6, at->y}, shape, 5, pen);
    at->x += 17;
    mproof_draw_legend_text(canvas, at, text);
}

static size_t series_rows(const struct mproof_scene *scene)
{
    return scene->series_count > 1 ? (scene->series_count - 1) / SERIES_PER_ROW + 1 : 0;
}

double mproof_legend_height(const struct mproof_scene *scene)
{
    return LEGEND_ROW * (1.0 + (double)series_rows(scene));
}

static void draw_series_keys(struct mproof_canvas *canvas, const struct mproof_scene *scene,
                             struct mproof_box box)
{
    double width = box.width / SERIES_PER_ROW;
    for (int i = 0; series_rows(scene) && i < (int)scene->series_count; i++) {
        int row = 1 + i / SERIES_PER_ROW;
        struct mproof_xy at = {box.x + i % SERIES_PER_ROW * width, box.y + row * LEGEND_ROW};
        const char *name = mproof_label_fit(scene->series[i].name, MPROOF_SMALL_FONT, width - 30);
        draw_key(canvas, &at, shows_levels(scene) ? CIRCLE : i,
                 mark_pen(mproof_series_colour(i), false), name);
    }
}

void mproof_draw_mark_legend(struct mproof_canvas *canvas, const struct mproof_scene *scene,
                             struct mproof_box box)
{
    bool has_level[MPROOF_LEVEL_COUNT] = {false}, has_arrow = false;
    for (size_t i = 0; i < scene->dots.count; i++)
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
            double intensity = scene->dots.rows[i].intensities[level];
            has_level[level] |= !isnan(intensity);
            has_arrow |= isinf(intensity) != 0;
        }

    struct mproof_xy at = {box.x, box.y};
    bool plain = scene->series_count > 1;
    for (int level = 0; shows_levels(scene) && level < MPROOF_LEVEL_COUNT; level++)
        if (has_level[level])
            draw_key(
                canvas, &at, level_style(level),
                mark_pen(plain ? MPROOF_MUTED : mproof_series_colour(level_style(level)), false),
                mproof_level_names[level]);
    if (plain || shows_levels(scene))
        mproof_draw_legend_text(canvas, &at, "size: share of time");
    else
        mproof_draw_legend_ramp(canvas, &at, MPROOF_RAMP, "0",
                                scene->scope >= MPROOF_SCOPE_NODES ? "100% of the time outside MPI"
                                                                   : "100% of the time");
    draw_key(canvas, &at, CIRCLE, mark_pen(MPROOF_MUTED, false), "measured");
    draw_key(canvas, &at, CIRCLE, mark_pen(MPROOF_GRID, true), "estimated");
    if (has_arrow)
        draw_key(canvas, &at, ARROW, mark_pen(MPROOF_GRID, false), "no traffic: off the scale");
    draw_series_keys(canvas, scene, box);
}
