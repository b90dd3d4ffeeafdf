/* The look of the roofline's dots. Shape always repeats what colour says, except for time. */
#include "viz_export/charts/marks.h"

#include <math.h>
#include <string.h>

#include "common/names.h"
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

static enum mproof_colour roof_colour(const struct mproof_scene *scene,
                                      const struct mproof_scene_roof *roof)
{
    if (scene->series_count > 1)
        return mproof_series_colour(roof->series);
    for (int level = 0; shows_levels(scene) && level < MPROOF_LEVEL_COUNT; level++)
        if (!strcasecmp(roof->roof->name, mproof_level_names[level]))
            return mproof_series_colour(level_style(level));
    return roof->applies ? MPROOF_INK : MPROOF_MUTED;
}

struct mproof_pen mproof_roof_pen(const struct mproof_scene *scene,
                                  const struct mproof_scene_roof *roof)
{
    return (struct mproof_pen){.stroke = roof_colour(scene, roof),
                               .width = roof->applies ? 2 : 1.1,
                               .dash = roof->roof->origin == MPROOF_ROOF_MEASURED ? 0 : 5};
}

struct mproof_range mproof_mark_extent(const struct mproof_scene *scene,
                                       const struct mproof_scene_dot *mark)
{
    struct mproof_range extent = {NAN, NAN};
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        extent.low = fmin(extent.low, mark->intensities[level]);
        extent.high = fmax(extent.high, mark->intensities[level]);
    }
    double error = mproof_dram_uncertainty(mark->dot);
    if (scene->view == MPROOF_VIEW_DRAM && error > 0.1 && !mark->minor &&
        scene->scope < MPROOF_SCOPE_NODES)
        return (struct mproof_range){extent.low / (1 + error), extent.high / fmax(1 - error, 0.1)};
    return extent;
}

const char *mproof_mark_label(const struct mproof_scene *scene, const struct mproof_scene_dot *dot,
                              double width)
{
    const char *name = dot->label ?: dot->whole ? "whole job" : dot->dot->name;
    bool is_code = scene->scope == MPROOF_SCOPE_FUNCTIONS || scene->scope == MPROOF_SCOPE_LOOPS ||
                   strstr(name, "::");
    const char *brief = is_code ? mproof_keep(mproof_name_brief(name)) : name;
    struct mproof_font font = MPROOF_LABEL_FONT(dot->whole);
    /* Fitting makes a name brief too, and doing that twice would drop what tells it apart. */
    return mproof_label_fit(mproof_label_width(brief, font) <= width ? brief : name, font, width);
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

void mproof_draw_key(struct mproof_canvas *canvas, const struct mproof_legend_key *key,
                     struct mproof_xy centre)
{
    draw_shape(canvas, centre, key->shape, key->radius, key->pen);
}

static struct mproof_legend_key plain_key(const char *text, enum shape shape,
                                          enum mproof_colour colour)
{
    return (struct mproof_legend_key){text, shape, mark_pen(colour, false), 5};
}

const struct mproof_legend_key *mproof_mark_keys(const struct mproof_scene *scene)
{
    bool has_level[MPROOF_LEVEL_COUNT] = {false}, has_arrow = false;
    for (size_t i = 0; i < scene->dots.count; i++)
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
            double intensity = scene->dots.rows[i].intensities[level];
            has_level[level] |= !isnan(intensity);
            has_arrow |= isinf(intensity) != 0;
        }

    struct mproof_legend_key *keys =
        mproof_kept_array(MPROOF_LEVEL_COUNT + MPROOF_SERIES_COLOURS + 6, struct mproof_legend_key);
    struct mproof_legend_key *key = keys;
    bool several = scene->series_count > 1, ramp = !several && !shows_levels(scene);
    for (int i = 0; several && i < (int)scene->series_count; i++)
        *key++ = plain_key(scene->series[i].name, shows_levels(scene) ? CIRCLE : i,
                           mproof_series_colour(i));
    for (int level = 0; shows_levels(scene) && level < MPROOF_LEVEL_COUNT; level++)
        if (has_level[level])
            *key++ = plain_key(mproof_level_names[level], level_style(level),
                               several ? MPROOF_MUTED : mproof_series_colour(level_style(level)));
    *key++ = (struct mproof_legend_key){
        "1%", CIRCLE, mark_pen(ramp ? mproof_ramp_colour(0.1) : MPROOF_MUTED, false), 3.5};
    *key++ = (struct mproof_legend_key){
        scene->scope >= MPROOF_SCOPE_NODES ? "100% of the time outside MPI" : "100% of the time",
        CIRCLE, mark_pen(ramp ? mproof_ramp_colour(1) : MPROOF_MUTED, false), 7};
    *key++ = (struct mproof_legend_key){"estimated", CIRCLE, mark_pen(MPROOF_GRID, true), 5};
    if (has_arrow)
        *key = plain_key("no traffic: off the scale", ARROW, MPROOF_GRID);
    return keys;
}
