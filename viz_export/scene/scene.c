/* The roofs, ranges and captions of a roofline, and the geometry that all its drawings share. */
#include "viz_export/scene/scene.h"

#include <math.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "merge/jobs.h"
#include "viz_export/summary.h"

/* Dots with less of the longest one's time, or further below the CPU's peak, are minor. */
#define NOTABLE_SHARE 0.005
#define NOTABLE_DEPTH 1e-5

/*
 * The axes hold the roofs and every dot with this much of the time. Other dots may widen an axis to
 * the usual span, or by a decade if it is already wider.
 */
#define LEADING_SHARE 0.2
#define USUAL_SPAN 1e4

#define FEW_SAMPLES_SECONDS 0.005

const struct mproof_choice mproof_scopes[MPROOF_SCOPE_COUNT] = {
    {"types", "Side by side"}, {"phases", "Phases"}, {"functions", "Functions"},
    {"loops", "Loops"},        {"nodes", "Nodes"},   {"ranks", "Ranks"},
};

const struct mproof_choice mproof_views[MPROOF_VIEW_COUNT] = {
    {"dram", "DRAM"},
    {"cache-aware", "Cache-aware"},
    {"hierarchical", "Hierarchical"},
};

bool mproof_scope_exists(struct mproof_runs runs, enum mproof_scope scope)
{
    const struct mproof_analysis *first = runs.rows[0].analysis;
    switch (scope) {
    case MPROOF_SCOPE_TYPES:
        return runs.count > 1 || first->types.count > 1;
    case MPROOF_SCOPE_FUNCTIONS:
        return first->functions.count > 0;
    case MPROOF_SCOPE_LOOPS:
        return first->loops.count > 0;
    default:
        return true;
    }
}

/* Phases that only follow the collectives say less about arithmetic than counted functions do. */
enum mproof_scope mproof_work_scope(const struct mproof_analysis *analysis)
{
    for (size_t i = 0; i < analysis->phases.count; i++)
        if (!analysis->phases.rows[i].automatic || analysis->phases.rows[i].is_routine)
            return MPROOF_SCOPE_PHASES;
    for (size_t i = 0; i < analysis->functions.count; i++)
        if (analysis->functions.rows[i].dot.gflops > 0)
            return MPROOF_SCOPE_FUNCTIONS;
    return MPROOF_SCOPE_PHASES;
}

enum mproof_scope mproof_default_scope(struct mproof_runs runs)
{
    return mproof_scope_exists(runs, MPROOF_SCOPE_TYPES) ? MPROOF_SCOPE_TYPES
                                                         : mproof_work_scope(runs.rows[0].analysis);
}

/* Work that never leaves the caches has no place on the DRAM roofline. */
enum mproof_view mproof_default_view(struct mproof_runs runs)
{
    const struct mproof_dot *job = &runs.rows[0].analysis->job.dot;
    const struct mproof_level_traffic *dram = &job->at[MPROOF_LEVEL_DRAM],
                                      *l1 = &job->at[MPROOF_LEVEL_L1];
    /* Some hardware counts only L3 bytes. */
    if (isnan(dram->bytes) && isnan(l1->bytes) && job->at[MPROOF_LEVEL_L3].intensity > 0)
        return MPROOF_VIEW_HIERARCHICAL;
    bool in_cache =
        !(dram->intensity > 0) || mproof_stays_in_cache(job) || mproof_dram_uncertainty(job) >= 1;
    return in_cache && l1->intensity > 0 ? MPROOF_VIEW_CACHE_AWARE : MPROOF_VIEW_DRAM;
}

static enum mproof_level view_level(const struct mproof_scene *scene)
{
    return scene->view == MPROOF_VIEW_CACHE_AWARE ? MPROOF_LEVEL_L1 : MPROOF_LEVEL_DRAM;
}

bool mproof_scene_place(const struct mproof_scene *scene, struct mproof_scene_dot *dot)
{
    bool hierarchical = scene->view == MPROOF_VIEW_HIERARCHICAL;
    dot->at = (struct mproof_xy){NAN, dot->dot->gflops};
    for (enum mproof_level level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        const struct mproof_level_traffic *traffic = &dot->dot->at[level];
        dot->intensities[level] = NAN;
        if (traffic->intensity > 0 && (hierarchical || level == view_level(scene)))
            dot->at.x = dot->intensities[level] = traffic->intensity;
        else if (traffic->bytes <= 0 && !hierarchical && level == view_level(scene))
            dot->at.x = dot->intensities[level] = INFINITY;
    }
    return dot->at.y > 0 && isfinite(dot->at.y) && !isnan(dot->at.x);
}

bool mproof_scene_contains(const struct mproof_scene *scene, struct mproof_xy point)
{
    return point.y >= scene->y.low && point.y <= scene->y.high && point.x >= scene->x.low &&
           (point.x <= scene->x.high || isinf(point.x));
}

const char *mproof_scene_x_title(const struct mproof_scene *scene)
{
    static const char *const titles[MPROOF_VIEW_COUNT] = {
        "Arithmetic intensity (FLOP per DRAM byte)",
        "Arithmetic intensity (FLOP per byte loaded or stored)",
        "Arithmetic intensity (FLOP per byte at each level)",
    };
    return titles[scene->view];
}

static bool is_named(const struct mproof_roof *roof, const char *name)
{
    return name && !strcasecmp(roof->name, name);
}

static bool is_cache(const struct mproof_roof *roof)
{
    for (int level = MPROOF_LEVEL_L1; level <= MPROOF_LEVEL_L3; level++)
        if (is_named(roof, mproof_level_names[level]))
            return true;
    return false;
}

/* Of the many compute roofs: the series' own, the user's, and both ends of its precision. */
static bool is_notable_peak(const struct mproof_scene *scene,
                            const struct mproof_scene_series *series,
                            const struct mproof_roof *roof)
{
    if (is_named(roof, series->example->peak) || roof->precision_bits == 0)
        return true;
    if (roof->precision_bits != (series->example->single_share > 0.5 ? 32 : 64))
        return false;
    bool highest = true, lowest = scene->series_count == 1;
    for (size_t i = 0; i < series->roofs.count; i++) {
        const struct mproof_roof *other = &series->roofs.rows[i];
        if (other->kind == roof->kind && other->precision_bits == roof->precision_bits) {
            highest &= other->rate <= roof->rate;
            lowest &= other->rate >= roof->rate;
        }
    }
    return highest || lowest;
}

static void add_roofs(struct mproof_scene *scene, size_t index)
{
    const struct mproof_scene_series *series = &scene->series[index];
    for (size_t i = 0; i < series->roofs.count; i++) {
        const struct mproof_roof *roof = &series->roofs.rows[i];
        struct mproof_scene_roof row = {roof, index, roof->rate * series->scale,
                                        .flat = roof->kind == MPROOF_ROOF_COMPUTE};
        row.label = mproof_kept_text(
            "%s %s%s", roof->name, mproof_scaled(row.rate * 1e9, row.flat ? "FLOP/s" : "B/s").text,
            roof->origin == MPROOF_ROOF_DISTURBED ? " (disturbed)" : "");
        if (row.flat) {
            row.applies = is_named(roof, series->example->peak);
            row.hidden = !is_notable_peak(scene, series, roof);
        } else {
            row.applies = is_named(roof, mproof_level_names[view_level(scene)]);
            row.hidden = scene->view == MPROOF_VIEW_DRAM && is_cache(roof);
        }
        if (roof->showing != MPROOF_SHOWN_BY_DEFAULT)
            row.hidden = roof->showing == MPROOF_SHOWN_NEVER;
        if (row.rate > 0 && isfinite(row.rate))
            MPROOF_APPEND(scene->roofs, row);
    }
}

/* NaN if the series shows no roof of this kind. */
static double highest_rate(const struct mproof_scene *scene, size_t series, uint32_t kind)
{
    double rate = NAN;
    for (size_t i = 0; i < scene->roofs.count; i++) {
        const struct mproof_scene_roof *roof = &scene->roofs.rows[i];
        if (!roof->hidden && roof->series == series && roof->roof->kind == kind)
            rate = fmax(rate, roof->rate);
    }
    return rate;
}

/* The intensity at which a roof meets the highest one of the other kind. */
static double ridge(const struct mproof_scene *scene, const struct mproof_scene_roof *roof)
{
    if (roof->flat)
        return roof->rate / highest_rate(scene, roof->series, MPROOF_ROOF_BANDWIDTH);
    return highest_rate(scene, roof->series, MPROOF_ROOF_COMPUTE) / roof->rate;
}

/* False if no part of the roof lies within the axes. */
static bool find_ends(const struct mproof_scene *scene, struct mproof_scene_roof *roof)
{
    struct mproof_xy *ends = roof->ends;
    if (roof->flat) {
        ends[0] = (struct mproof_xy){fmax(scene->x.low, ridge(scene, roof)), roof->rate};
        ends[1] = (struct mproof_xy){scene->x.high, roof->rate};
        return ends[0].x < ends[1].x && roof->rate >= scene->y.low && roof->rate <= scene->y.high;
    }
    double left = fmax(scene->x.low, scene->y.low / roof->rate);
    double right = fmin(fmin(scene->x.high, scene->y.high / roof->rate), ridge(scene, roof));
    ends[0] = (struct mproof_xy){left, left * roof->rate};
    ends[1] = (struct mproof_xy){right, right * roof->rate};
    return left < right;
}

static void widen(struct mproof_range *range, double value)
{
    if (value > 1e-20 && value < 1e20)
        *range = (struct mproof_range){fmin(range->low, value), fmax(range->high, value)};
}

static struct mproof_range padded(struct mproof_range range, double below, double above)
{
    if (isnan(range.low))
        return (struct mproof_range){0.01, 100};
    double spare = fmax(1, sqrt(100 * range.low / (range.high * below * above)));
    double share = pow(range.high / range.low, 0.04);
    return (struct mproof_range){range.low / (below * spare * share),
                                 range.high * above * spare * share};
}

static void mark_minor_dots(struct mproof_scene *scene)
{
    const struct mproof_dot *example = scene->series[0].example;
    double top = example ? fmax(example->top_gflops, example->gflops) : NAN, longest = 0;
    for (size_t i = 0; i < scene->dots.count; i++)
        if (scene->dots.rows[i].row != SIZE_MAX)
            longest = fmax(longest, scene->dots.rows[i].time_share);
    for (size_t i = 0; scene->scope < MPROOF_SCOPE_NODES && i < scene->dots.count; i++) {
        struct mproof_scene_dot *dot = &scene->dots.rows[i];
        dot->minor =
            !dot->whole && !dot->outside &&
            (dot->time_share < NOTABLE_SHARE * longest || dot->dot->gflops < top * NOTABLE_DEPTH);
    }
}

/* Brief code is often missed by the cache model, and a sample or two say little of its rate. */
static void drop_doubtful_minor_dots(struct mproof_scene *scene)
{
    size_t kept = 0;
    for (size_t i = 0; i < scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &scene->dots.rows[i];
        bool doubtful = isinf(dot->at.x) ||
                        (dot->dot->time_estimated && dot->dot->seconds < FEW_SAMPLES_SECONDS);
        if (!dot->minor || !doubtful)
            scene->dots.rows[kept++] = *dot;
    }
    scene->dots.count = kept;
}

/* All nodes and ranks have much of the time, so there only the first leads. */
static bool is_leading(const struct mproof_scene *scene, const struct mproof_scene_dot *dot)
{
    if (scene->scope >= MPROOF_SCOPE_NODES)
        return dot == scene->dots.rows;
    return dot->outside || dot->time_share >= LEADING_SHARE;
}

static void hold_dots(const struct mproof_scene *scene, bool leading, struct mproof_range *x,
                      struct mproof_range *y)
{
    double most_x = fmax(USUAL_SPAN, 10 * x->high / x->low);
    double most_y = fmax(USUAL_SPAN, 10 * y->high / y->low);
    for (size_t i = 0; i < scene->dots.count; i++) {
        const struct mproof_scene_dot *dot = &scene->dots.rows[i];
        if (dot->minor || is_leading(scene, dot) != leading)
            continue;
        struct mproof_range new_x = *x, new_y = *y;
        widen(&new_y, dot->dot->gflops);
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
            widen(&new_x, dot->intensities[level]);
        if (leading || !(new_x.high / new_x.low > most_x || new_y.high / new_y.low > most_y)) {
            *x = new_x;
            *y = new_y;
        }
    }
}

static void choose_ranges(struct mproof_scene *scene)
{
    struct mproof_range x = {NAN, NAN}, y = {NAN, NAN};
    for (size_t i = 0; i < scene->roofs.count; i++) {
        const struct mproof_scene_roof *roof = &scene->roofs.rows[i];
        if (!roof->hidden && roof->flat)
            widen(&y, roof->rate);
        if (!roof->hidden && (!roof->flat || roof->applies || roof->roof->showing))
            widen(&x, ridge(scene, roof));
    }
    x = (struct mproof_range){x.low / 2, x.high * 3};
    hold_dots(scene, true, &x, &y);
    hold_dots(scene, false, &x, &y);
    scene->x = padded(x, 2, 2.5);
    scene->y = padded(y, 2.5, 1.5);
}

static const char *describe(const struct mproof_scene *scene, size_t shown)
{
    static const char *const owners[MPROOF_SCOPE_COUNT] = {
        [MPROOF_SCOPE_TYPES] = "Arrows join the same phase, for the longest ones.",
        [MPROOF_SCOPE_NODES] = "The roofs are those of one node.",
        [MPROOF_SCOPE_RANKS] =
            "The roofs are an even share of a node's; a busy rank can take more.",
    };
    const char *roofs =
        owners[scene->scope] ?: "The roofs are those of the cores that the job used.";
    if (scene->roofs.count == 0)
        roofs = scene->dots.count ? "The profile has no roofs." : "";
    if (scene->retimed)
        roofs = "Arrows join the same phase. Rates are over each type's time outside MPI.";
    if (scene->series_left_out)
        return mproof_kept_text("%s Only the first %d sets of roofs fit.", roofs,
                                MPROOF_SERIES_COLOURS);
    if (scene->candidates == 1 && scene->dots.rows[0].whole && scene->scope != MPROOF_SCOPE_TYPES)
        return mproof_kept_text("%s No %s have both FLOPs and these bytes.", roofs,
                                mproof_scopes[scene->scope].word);
    if (shown == scene->candidates)
        return roofs;
    if (scene->scope >= MPROOF_SCOPE_NODES)
        return mproof_kept_text("%s %zu dots stand for %zu.", roofs, shown, scene->candidates);
    return mproof_kept_text("%s Left out: %zu with little time or few FLOPs.", roofs,
                            scene->candidates - shown);
}

static const char *explain_absence(const struct mproof_scene *scene, const struct mproof_dot *job)
{
    if (job->flops == 0)
        return "The job did no floating-point work.";
    if (scene->view == MPROOF_VIEW_CACHE_AWARE && job->flops > 0)
        return "Bytes loaded and stored were not counted: only the software engine counts them.";
    return job->why_null ?: "No FLOPs and bytes were counted.";
}

static void cut_to_ranges(struct mproof_scene *scene)
{
    for (size_t i = 0; i < scene->roofs.count; i++)
        scene->roofs.rows[i].drawn =
            find_ends(scene, &scene->roofs.rows[i]) && !scene->roofs.rows[i].hidden;
    size_t outside = 0;
    for (size_t i = 0; i < scene->dots.count; i++)
        outside += !mproof_scene_contains(scene, scene->dots.rows[i].at);
    scene->note = outside
                      ? mproof_kept_text("%s Outside the axes: %zu.", scene->note_on_all, outside)
                      : scene->note_on_all;
}

/* An end that is left open moves too, if the other one has passed it. */
static struct mproof_range with_ends(struct mproof_range range, struct mproof_range ends)
{
    return (struct mproof_range){ends.low > 0    ? ends.low
                                 : ends.high > 0 ? fmin(range.low, ends.high / 10)
                                                 : range.low,
                                 ends.high > 0 ? ends.high : fmax(range.high, ends.low * 10)};
}

void mproof_scene_set_ranges(struct mproof_scene *scene, struct mproof_range x,
                             struct mproof_range y)
{
    scene->x = with_ends(scene->x, x);
    scene->y = with_ends(scene->y, y);
    cut_to_ranges(scene);
}

void mproof_scene_frame(struct mproof_scene *scene, const struct mproof_job *job)
{
    for (size_t series = 0; series < scene->series_count; series++)
        add_roofs(scene, series);
    mark_minor_dots(scene);
    drop_doubtful_minor_dots(scene);
    choose_ranges(scene);
    scene->note_on_all = describe(scene, scene->dots.count);
    cut_to_ranges(scene);
    scene->heading = mproof_kept_text(
        "%s roofline of %s: %s", mproof_views[scene->view].title,
        mproof_job_program(job) ?: "the job",
        scene->scope == MPROOF_SCOPE_TYPES ? "side by side" : mproof_scopes[scene->scope].word);
    if (scene->dots.count == 0)
        scene->why_empty = explain_absence(scene, &job->dot);
}
