/* Chooses the dots of a roofline, and the roofs that they belong under. */
#include "viz_export/scene/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "viz_export/scene/order.h"

enum {
    MOST_PARTS = 120,       /* phases, functions or loops */
    MOST_PEERS = 300,       /* nodes or ranks */
    MOST_HIERARCHIES = 12,  /* each is several marks and a line */
    MOST_JOINED_PHASES = 8, /* each has a dot and an arrow for every series */
    FEW_PEERS = 16,         /* which all get a label */
};

static void add_dot(struct mproof_scene *scene, struct mproof_scene_dot dot)
{
    if (mproof_scene_place(scene, &dot))
        MPROOF_APPEND(scene->dots, dot);
}

static struct mproof_scene_dot plain_dot(const struct mproof_dot *dot, size_t row)
{
    return (struct mproof_scene_dot){dot, dot->name, .row = row, .time_share = dot->time_share};
}

static struct mproof_scene_dot whole_dot(const struct mproof_dot *dot)
{
    return (struct mproof_scene_dot){dot, "whole job", .row = SIZE_MAX, .time_share = 1,
                                     .whole = true};
}

static void gather_job(struct mproof_scene *scene, const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    scene->series[scene->series_count++] = (struct mproof_scene_series){
        "whole job", analysis->types.count == 1 ? analysis->types.rows[0].dot.name : NULL,
        job->cores,  job->roofs,
        1,           &job->dot};
    add_dot(scene, whole_dot(&job->dot));
    for (size_t i = 0; i < analysis->points.count; i++) {
        struct mproof_scene_dot point = plain_dot(&analysis->points.rows[i], SIZE_MAX);
        point.outside = true;
        add_dot(scene, point);
    }
}

static int longer_first(const void *left, const void *right)
{
    const struct mproof_scene_dot *a = left, *b = right;
    return mproof_larger_first(a->time_share, b->time_share)
               ?: (a->row > b->row) - (a->row < b->row);
}

/* Keeps the longest of the dots from `first` on. */
static void keep_longest(struct mproof_scene *scene, size_t first, size_t most)
{
    size_t count = scene->dots.count - first;
    if (count == 0)
        return;
    qsort(scene->dots.rows + first, count, sizeof(*scene->dots.rows), longer_first);
    scene->dots.count = first + (count < most ? count : most);
}

static void gather_parts(struct mproof_scene *scene, const struct mproof_analysis *analysis)
{
    gather_job(scene, analysis);
    size_t first = scene->dots.count;
    for (size_t i = 0; scene->scope == MPROOF_SCOPE_PHASES && i < analysis->phases.count; i++)
        add_dot(scene, plain_dot(&analysis->phases.rows[i].dot, i));
    for (size_t i = 0; scene->scope == MPROOF_SCOPE_FUNCTIONS && i < analysis->functions.count; i++)
        add_dot(scene, plain_dot(&analysis->functions.rows[i].dot, i));
    for (size_t i = 0; scene->scope == MPROOF_SCOPE_LOOPS && i < analysis->loops.count; i++)
        add_dot(scene, plain_dot(&analysis->loops.rows[i].dot, i));
    scene->candidates = scene->dots.count;
    keep_longest(scene, first,
                 scene->view == MPROOF_VIEW_HIERARCHICAL ? MOST_HIERARCHIES : MOST_PARTS);
}

/* Joins a dot to the latest one for the same work in an earlier series. */
static void add_joined(struct mproof_scene *scene, struct mproof_scene_dot dot,
                       const struct mproof_balance *balance)
{
    if (scene->retimed) {
        struct mproof_dot *copy = mproof_kept_array(1, struct mproof_dot);
        *copy = mproof_dot_retimed(*dot.dot, balance->useful_seconds.max);
        dot.dot = copy;
    }
    for (size_t i = 0; i < scene->dots.count; i++) {
        const struct mproof_scene_dot *earlier = &scene->dots.rows[i];
        if (earlier->whole == dot.whole &&
            (dot.whole || !strcmp(earlier->dot->name, dot.dot->name)))
            dot.from = earlier->at;
    }
    if (dot.from.y)
        dot.label = NULL;
    dot.series = scene->series_count - 1;
    add_dot(scene, dot);
}

static void gather_type(struct mproof_scene *scene, struct mproof_runs runs, size_t run, size_t row)
{
    const struct mproof_analysis *analysis = runs.rows[run].analysis;
    const struct mproof_type *type = &analysis->types.rows[row];
    scene->series[scene->series_count++] = (struct mproof_scene_series){
        runs.count > 1 ? mproof_kept_text("%s: %s", runs.rows[run].label, type->dot.name)
                       : type->dot.name,
        type->dot.name,
        type->cores,
        type->roofs,
        1,
        &type->dot};
    add_joined(scene, whole_dot(&type->dot), &type->balance);
    size_t rows[MOST_JOINED_PHASES];
    size_t count = mproof_longest_phases(analysis, MPROOF_MINOR_PHASE, rows, MOST_JOINED_PHASES);
    for (size_t i = 0; i < analysis->type_phases.count; i++) {
        const struct mproof_type_phase *phase = &analysis->type_phases.rows[i];
        for (size_t chosen = 0; chosen < count && phase->type_row == row; chosen++)
            if (rows[chosen] == phase->phase_row)
                add_joined(scene, plain_dot(&phase->dot, run == 0 ? phase->phase_row : SIZE_MAX),
                           &phase->balance);
    }
}

/* The node types of one job wait for each other, so only time outside MPI tells them apart. */
static void gather_types(struct mproof_scene *scene, struct mproof_runs runs)
{
    scene->retimed = runs.count == 1 && runs.rows[0].analysis->types.count > 1;
    for (size_t run = 0; run < runs.count; run++)
        for (size_t row = 0; row < runs.rows[run].analysis->types.count; row++)
            if (scene->series_count < MPROOF_SERIES_COLOURS)
                gather_type(scene, runs, run, row);
            else
                scene->series_left_out++;
    scene->candidates = scene->dots.count;
}

/* A dot whose roofs no longer fit in the chart is left out: under others it would mislead. */
static void add_peer(struct mproof_scene *scene, struct mproof_scene_dot dot,
                     const struct mproof_node_summary *node)
{
    if (!mproof_scene_place(scene, &dot))
        return;
    scene->candidates++;
    double part = dot.dot == &node->dot ? 1 : 1 / node->balance.ranks;
    for (; dot.series < scene->series_count; dot.series++) {
        const struct mproof_scene_series *series = &scene->series[dot.series];
        if (series->scale == part && series->cores == node->cores * part &&
            !strcmp(series->type, node->type))
            break;
    }
    if (dot.series == MPROOF_SERIES_COLOURS) {
        scene->series_left_out++;
        return;
    }
    if (dot.series == scene->series_count)
        scene->series[scene->series_count++] = (struct mproof_scene_series){
            part == 1 ? mproof_kept_text("%s, %g cores", node->type, node->cores)
                      : mproof_kept_text("%s, 1/%.3g of a node", node->type, 1 / part),
            node->type,
            node->cores * part,
            node->roofs,
            part,
            dot.dot};
    MPROOF_APPEND(scene->dots, dot);
}

/* Keeps one dot in each cell of a grid, so that outliers stay and only crowds are thinned. */
static void thin(struct mproof_scene *scene, double cells_per_decade)
{
    size_t slots = 4 * scene->dots.count, kept = 0;
    uint64_t *seen = mproof_allocate(slots, sizeof(*seen));
    for (size_t i = 0; i < scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &scene->dots.rows[i];
        uint64_t column = (uint16_t)lround(log10(fmin(dot->at.x, 1e30)) * cells_per_decade);
        uint64_t row = (uint16_t)lround(log10(dot->dot->gflops) * cells_per_decade);
        uint64_t cell = (dot->series + 1) << 32 | column << 16 | row;
        size_t slot = (cell * UINT64_C(0x9e3779b97f4a7c15) >> 20) % slots;
        while (seen[slot] && seen[slot] != cell)
            slot = (slot + 1) % slots;
        if (!seen[slot])
            scene->dots.rows[kept++] = *dot;
        seen[slot] = cell;
    }
    scene->dots.count = kept;
    free(seen);
}

static void label_extremes(struct mproof_scene *scene)
{
    for (size_t series = 0; series < scene->series_count; series++) {
        struct mproof_scene_dot *slowest = NULL, *fastest = NULL;
        for (size_t i = 0; i < scene->dots.count; i++) {
            struct mproof_scene_dot *dot = &scene->dots.rows[i];
            if (dot->series != series)
                continue;
            dot->label = NULL;
            if (!slowest || dot->dot->gflops < slowest->dot->gflops)
                slowest = dot;
            if (!fastest || dot->dot->gflops > fastest->dot->gflops)
                fastest = dot;
        }
        if (slowest && fastest) {
            slowest->label = slowest->dot->name;
            fastest->label = fastest->dot->name;
        }
    }
}

/* Nodes and ranks all run for about as long, so their dots are sized by time outside MPI. */
static void gather_peers(struct mproof_scene *scene, const struct mproof_analysis *analysis)
{
    double seconds = mproof_own_seconds(&analysis->job.dot);
    for (size_t i = 0; scene->scope == MPROOF_SCOPE_NODES && i < analysis->nodes.count; i++) {
        const struct mproof_node_summary *node = &analysis->nodes.rows[i];
        struct mproof_scene_dot dot = plain_dot(&node->dot, i);
        dot.time_share = node->balance.useful_seconds.mean / seconds;
        add_peer(scene, dot, node);
    }
    for (size_t i = 0; scene->scope == MPROOF_SCOPE_RANKS && i < analysis->ranks.count; i++) {
        const struct mproof_rank *rank = &analysis->ranks.rows[i];
        struct mproof_scene_dot dot = plain_dot(&rank->dot, i);
        dot.time_share = rank->useful_seconds / seconds;
        dot.node = rank->node;
        add_peer(scene, dot, &analysis->nodes.rows[rank->node_row]);
    }
    keep_longest(scene, 0, SIZE_MAX);
    size_t most = scene->view == MPROOF_VIEW_HIERARCHICAL ? 4 * MOST_HIERARCHIES : MOST_PEERS;
    for (int halvings = 0; scene->dots.count > most; halvings++)
        thin(scene, ldexp(128, -halvings));
    if (scene->candidates > FEW_PEERS)
        label_extremes(scene);
}

struct mproof_scene *mproof_scene_make(struct mproof_runs runs, enum mproof_scope scope,
                                       enum mproof_view view)
{
    struct mproof_scene *scene = mproof_kept_array(1, struct mproof_scene);
    *scene = (struct mproof_scene){.scope = scope, .view = view};
    if (scope == MPROOF_SCOPE_TYPES)
        gather_types(scene, runs);
    else if (scope >= MPROOF_SCOPE_NODES)
        gather_peers(scene, runs.rows[0].analysis);
    else
        gather_parts(scene, runs.rows[0].analysis);
    mproof_scene_frame(scene, &runs.rows[0].analysis->job);
    return scene;
}
