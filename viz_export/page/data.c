/* Every roofline's scene and each node type's roofs, as the JSON that script/roofline.js describes.
 */
#include <stdlib.h>
#include <string.h>

#include "merge/statistics/roof_sections.h"
#include "viz_export/charts/marks.h"
#include "viz_export/page/sections.h"

enum {
    LABEL_WIDTH = 400,
    MOST_TYPES = 256, /* as many as a roofs file may have */
};

/* A node type of any run, with the cores of its first node, for which the page lists the rates. */
struct listed_type {
    const struct mproof_analysis *analysis;
    size_t row;
    double node_cores;
};
typedef MPROOF_LIST(struct listed_type) type_list;

static const char *name_of(const struct listed_type *type)
{
    return type->analysis->types.rows[type->row].dot.name;
}

static type_list list_types(struct mproof_runs runs)
{
    type_list types = {0};
    for (size_t run = 0; run < runs.count; run++) {
        const struct mproof_analysis *analysis = runs.rows[run].analysis;
        for (size_t i = 0; i < analysis->nodes.count && types.count < MOST_TYPES; i++) {
            const struct mproof_node_summary *node = &analysis->nodes.rows[i];
            size_t same = 0;
            while (same < types.count && strcmp(name_of(&types.rows[same]), node->type) != 0)
                same++;
            if (same == types.count)
                MPROOF_APPEND(
                    types, ((struct listed_type){analysis, node->type_row, fmax(node->cores, 1)}));
        }
    }
    mproof_keep(types.rows);
    return types;
}

/* A member without a value is left out. */
struct member {
    const char *key;
    json_t *value;
};

static json_t *object_of(const struct member *members)
{
    json_t *object = json_object();
    for (; members->key; members++)
        if (members->value)
            json_object_set_new(object, members->key, members->value);
    return object;
}

#define OBJECT(...) object_of((const struct member[]){__VA_ARGS__, {0}})

/* NULL, which leaves a key out, for a figure that is not known. Seven digits keep the page small.
 */
static json_t *number(double value)
{
    return isfinite(value) ? json_real(strtod(mproof_kept_text("%.7g", value), NULL)) : NULL;
}

static json_t *pair(double first, double second)
{
    return json_pack("[o?o?]", number(first), number(second));
}

static json_t *colour(enum mproof_colour colour)
{
    return json_sprintf("#%06x", mproof_palette[colour].light);
}

/* The SVG of a key, or else of a dot's mark, around the origin. */
static json_t *shape(const struct mproof_legend_key *key, const struct mproof_scene *scene,
                     const struct mproof_scene_dot *dot, enum mproof_level level)
{
    char text[512] = "";
    struct mproof_canvas canvas = mproof_page_canvas(fmemopen(text, sizeof(text), "w"));
    if (!canvas.out)
        return json_string("");
    if (key)
        mproof_draw_key(&canvas, key, (struct mproof_xy){0, 0});
    else
        mproof_draw_mark(&canvas, scene, dot, level);
    fclose(canvas.out);
    return json_string(text);
}

static json_t *subject_id(const struct mproof_scene *scene, const struct mproof_scene_dot *dot)
{
    enum mproof_scope table =
        scene->scope == MPROOF_SCOPE_TYPES ? MPROOF_SCOPE_PHASES : scene->scope;
    if (dot->row == SIZE_MAX)
        return json_sprintf("other-%td", dot - scene->dots.rows);
    return json_sprintf("%s-%zu", mproof_scopes[table].word, dot->row);
}

static json_t *subject(const struct mproof_scene *scene, const struct mproof_scene_dot *dot)
{
    json_t *marks = json_array();
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        if (!isnan(dot->intensities[level]))
            json_array_append_new(
                marks,
                OBJECT({"x", number(dot->intensities[level]) ?: json_null()},
                       {"details", json_string(mproof_mark_details(scene, dot, level) ?: "")},
                       {"shape", shape(NULL, scene, dot, level)}));
    struct mproof_range extent = mproof_mark_extent(scene, dot);
    bool is_work = scene->scope < MPROOF_SCOPE_NODES;
    return OBJECT({"id", subject_id(scene, dot)},
                  {"label", json_string(mproof_mark_label(scene, dot, LABEL_WIDTH))},
                  {"labelled", json_boolean(dot->label)}, {"whole", json_boolean(dot->whole)},
                  {"minor", json_boolean(dot->minor)},
                  {"share", is_work ? number(dot->time_share) : NULL},
                  {"vector", number(dot->dot->vector_share)}, {"y", number(dot->at.y)},
                  {"radius", number(mproof_mark_radius(scene, dot))}, {"marks", marks},
                  {"extent", extent.low < extent.high ? pair(extent.low, extent.high) : NULL},
                  {"from", dot->from.y ? pair(dot->from.x, dot->from.y) : NULL});
}

/* How many nodes of a listed type a series stands for. A mix is all of the first run's. */
static double nodes_of(const struct mproof_scene_series *series, const struct listed_type *type,
                       struct mproof_runs runs)
{
    if (series->type)
        return strcmp(series->type, name_of(type)) ? 0 : series->cores / type->node_cores;
    bool in_first_run = type->analysis == runs.rows[0].analysis;
    return in_first_run ? type->analysis->types.rows[type->row].cores / type->node_cores : 0;
}

static json_t *series(const struct mproof_scene *scene, size_t index, const type_list *types,
                      struct mproof_runs runs)
{
    json_t *nodes = json_array(), *roofs = json_array();
    for (size_t i = 0; i < types->count; i++)
        json_array_append_new(
            nodes, number(fmax(nodes_of(&scene->series[index], &types->rows[i], runs), 0)));
    for (size_t i = 0; i < scene->roofs.count; i++) {
        const struct mproof_scene_roof *roof = &scene->roofs.rows[i];
        struct mproof_pen pen = mproof_roof_pen(scene, roof);
        if (roof->series == index)
            json_array_append_new(
                roofs,
                OBJECT({"name", json_string(roof->roof->name)}, {"flat", json_boolean(roof->flat)},
                       {"rate", number(roof->rate)}, {"colour", colour(pen.stroke)},
                       {"width", number(pen.width)}, {"dash", number(pen.dash)},
                       {"spare", json_boolean(roof->hidden)},
                       {"disturbed", json_boolean(roof->roof->origin == MPROOF_ROOF_DISTURBED)}));
    }
    return OBJECT(
        {"nodes", nodes}, {"roofs", roofs},
        {"colour", colour(scene->series_count > 1 ? mproof_series_colour(index) : MPROOF_MUTED)});
}

static json_t *scene_data(const struct mproof_scene *scene, const type_list *types,
                          struct mproof_runs runs)
{
    json_t *keys = json_array(), *all_series = json_array(), *subjects = json_array();
    for (const struct mproof_legend_key *key = mproof_mark_keys(scene);
         key->text && !scene->why_empty; key++)
        json_array_append_new(
            keys, OBJECT({"text", json_string(key->text)}, {"shape", shape(key, NULL, NULL, 0)}));
    for (size_t i = 0; i < scene->series_count; i++)
        json_array_append_new(all_series, series(scene, i, types, runs));
    for (size_t i = 0; i < scene->dots.count; i++)
        json_array_append_new(subjects, subject(scene, &scene->dots.rows[i]));
    return OBJECT(
        {"dots", json_string(mproof_scopes[scene->scope].word)},
        {"view", json_string(mproof_views[scene->view].word)},
        {"heading", json_string(scene->heading)}, {"note", json_string(scene->note_on_all)},
        {"whyEmpty", json_string(scene->why_empty)},
        {"xTitle", json_string(mproof_scene_x_title(scene))},
        {"x", pair(scene->x.low, scene->x.high)}, {"y", pair(scene->y.low, scene->y.high)},
        {"keys", keys}, {"series", all_series}, {"subjects", subjects});
}

json_t *mproof_page_data(struct mproof_runs runs)
{
    type_list types = list_types(runs);
    json_t *scenes = json_array(), *sections = json_array();
    for (enum mproof_scope scope = 0; scope < MPROOF_SCOPE_COUNT; scope++)
        for (enum mproof_view view = 0; view < MPROOF_VIEW_COUNT; view++)
            if (mproof_scope_exists(runs, scope))
                json_array_append_new(
                    scenes, scene_data(mproof_scene_make(runs, scope, view), &types, runs));
    for (const struct listed_type *type = types.rows; type < types.rows + types.count; type++) {
        uint32_t cores = (uint32_t)type->node_cores;
        json_array_append_new(
            sections, OBJECT({"name", json_string(name_of(type))},
                             {"inUse", mproof_roofs_in_use(type->analysis, type->row, cores)},
                             {"stored", mproof_roofs_as_stored(type->analysis, type->row, cores)}));
    }
    return OBJECT({"scenes", scenes}, {"types", sections},
                  {"points", mproof_points_of_file(runs.rows[0].analysis)});
}
