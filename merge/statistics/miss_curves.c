/*
 * Reuse distances give only a curve's shape, since windows are a small and uneven sample of a run.
 * Its height comes from the traffic that the profile has anyway: it passes through the L3 bytes at
 * the size of L2, and through the DRAM bytes at that of the last cache.
 */
#include "merge/statistics/miss_curves.h"

#include <string.h>
#include <sys/param.h>

#include "merge/statistics/reuse_shape.h"
#include "merge/workspace.h"

enum {
    OWN = MPROOF_CURVE_OWN,
    POINTS = MPROOF_CURVE_POINTS,
    LEAST_ACCESSES = 100, /* for a shape of its own */
};

/* The bytes that a curve is to pass through. */
struct traffic {
    double l3, dram, written;
};

/* A curve that is still being added up. */
struct mixture {
    struct mproof_miss_curve curve;
    struct traffic traffic;
};

static struct traffic traffic_of(const struct mproof_dot *dot)
{
    double dram = fmax(dot->at[MPROOF_LEVEL_DRAM].bytes, 0);
    return (struct traffic){fmax(dot->at[MPROOF_LEVEL_L3].bytes, dram), dram,
                            fmin(fmax(dot->dram_write_bytes, 0), dram)};
}

static double at(const double *by_bin, const struct mproof_reuses *reuses, int point)
{
    return mproof_reuse_at(by_bin, reuses->last_cache_bytes * mproof_curve_relative_size(point));
}

/* The part of the present misses that a larger cache would still have. */
static struct mproof_estimate part_left(const struct mproof_reuse_shape *shape,
                                        const struct mproof_reuses *reuses, int point,
                                        double footprint)
{
    double now = at(shape->beyond, reuses, OWN);
    if (!(shape->most[0] > 0)) /* such as stores that go past the caches */
        return (struct mproof_estimate){1, 1, 1};
    if (!(now > 0)) /* windows have met none of the misses */
        return (struct mproof_estimate){
            reuses->last_cache_bytes * mproof_curve_relative_size(point) < footprint, 0, 1};
    double noise =
        2 * sqrt(fmax(at(shape->variance, reuses, point) - at(shape->variance, reuses, OWN), 0));
    double value = at(shape->beyond, reuses, point) / now;
    double most = at(shape->most, reuses, point) / at(shape->most, reuses, OWN);
    return (struct mproof_estimate){value,
                                    fmax(at(shape->least, reuses, point) / now * (1 - noise), 0),
                                    fmin(fmax(most, value) * (1 + noise), 1)};
}

/* The part of what now hits in the last cache that a smaller one would miss; NaN if none does. */
static double part_lost(const double *loads, const double *stores,
                        const struct mproof_reuses *reuses, int point)
{
    double own = at(loads, reuses, OWN) + at(stores, reuses, OWN);
    double at_l2 =
        mproof_reuse_at(loads, reuses->l2_bytes) + mproof_reuse_at(stores, reuses->l2_bytes);
    return mproof_ratio(at(loads, reuses, point) + at(stores, reuses, point) - own, at_l2 - own);
}

/* `shapes` are those of the loads and of the stores. */
static struct mproof_estimate with_smaller_cache(const struct mproof_reuse_shape *shapes,
                                                 const struct mproof_reuses *reuses,
                                                 struct traffic traffic, int point)
{
    double size = reuses->last_cache_bytes * mproof_curve_relative_size(point);
    if (size <= reuses->l2_bytes) {
        double more =
            mproof_ratio(at(shapes[0].beyond, reuses, point) + at(shapes[1].beyond, reuses, point),
                         mproof_reuse_at(shapes[0].beyond, reuses->l2_bytes) +
                             mproof_reuse_at(shapes[1].beyond, reuses->l2_bytes));
        double bytes = traffic.l3 * fmax(more, 1);
        return (struct mproof_estimate){bytes, traffic.l3, 2 * bytes - traffic.l3};
    }
    double lost = part_lost(shapes[0].beyond, shapes[1].beyond, reuses, point);
    double one = part_lost(shapes[0].least, shapes[1].least, reuses, point);
    double other = part_lost(shapes[0].most, shapes[1].most, reuses, point);
    double hits = traffic.l3 - traffic.dram;
    if (isnan(lost))
        return (struct mproof_estimate){traffic.dram, traffic.dram, traffic.l3};
    return (struct mproof_estimate){traffic.dram + hits * lost,
                                    traffic.dram + hits * fmin(lost, fmin(one, other)),
                                    traffic.dram + hits * fmax(lost, fmax(one, other))};
}

static void add_estimate(struct mproof_estimate *sum, struct mproof_estimate term, double weight)
{
    sum->value += weight * term.value;
    sum->low += weight * term.low;
    sum->high += weight * term.high;
}

static struct mixture from_reuses(const struct mproof_reuses *reuses, struct traffic traffic,
                                  double footprint)
{
    const struct mproof_reuse_shape shapes[] = {mproof_reuse_shape(reuses, false, footprint),
                                                mproof_reuse_shape(reuses, true, footprint)};
    struct mixture mixture = {{reuses->last_cache_bytes, .l2_bytes = reuses->l2_bytes}, traffic};
    for (int point = 0; point < POINTS; point++) {
        struct mproof_estimate *bytes = &mixture.curve.dram_bytes[point];
        if (point < OWN) {
            *bytes = with_smaller_cache(shapes, reuses, traffic, point);
            continue;
        }
        add_estimate(bytes, part_left(&shapes[0], reuses, point, footprint),
                     traffic.dram - traffic.written);
        add_estimate(bytes, part_left(&shapes[1], reuses, point, footprint), traffic.written);
    }
    mixture.curve.dram_bytes[OWN] =
        (struct mproof_estimate){traffic.dram, traffic.dram, traffic.dram};
    return mixture;
}

/* The same shape through other traffic. For unrelated code it is a guess, with the widest range. */
static struct mixture refitted(const struct mixture *model, struct traffic traffic, bool is_guess)
{
    struct mixture mixture = {model->curve, traffic};
    double hits = mproof_ratio(traffic.l3 - traffic.dram, model->traffic.l3 - model->traffic.dram);
    double misses = mproof_ratio(traffic.dram, model->traffic.dram);
    for (int point = 0; point < POINTS; point++) {
        struct mproof_estimate old = model->curve.dram_bytes[point];
        double scale = point < OWN ? hits : misses, from = model->traffic.dram;
        struct mproof_estimate *bytes = &mixture.curve.dram_bytes[point];
        *bytes = (struct mproof_estimate){traffic.dram + (old.value - from) * scale,
                                          traffic.dram + (old.low - from) * scale,
                                          traffic.dram + (old.high - from) * scale};
        bytes->value = isnan(scale) ? traffic.dram : fmax(bytes->value, 0);
        if (is_guess || isnan(scale)) {
            bytes->low = point > OWN ? 0 : traffic.dram;
            bytes->high = fmax(point < OWN ? traffic.l3 : traffic.dram, bytes->value);
        }
    }
    return mixture;
}

static void add_mixture(struct mixture *sum, const struct mixture *term, double share)
{
    double l3 = share * term->traffic.l3;
    double weight = sum->traffic.l3 > 0 ? l3 / (sum->traffic.l3 + l3) : 1;
    sum->curve.cache_bytes += (term->curve.cache_bytes - sum->curve.cache_bytes) * weight;
    sum->curve.l2_bytes += (term->curve.l2_bytes - sum->curve.l2_bytes) * weight;
    for (int point = 0; point < POINTS; point++)
        add_estimate(&sum->curve.dram_bytes[point], term->curve.dram_bytes[point], share);
    sum->traffic.l3 += l3;
    sum->traffic.dram += share * term->traffic.dram;
    sum->traffic.written += share * term->traffic.written;
}

/* Things that are looked up by a name, and start as all zeros. */
struct by_name {
    struct mproof_keys names;
    MPROOF_LIST(void *) items;
};

static void *find_or_add(struct by_name *table, const char *name, size_t bytes)
{
    size_t number = mproof_keys_number(&table->names, name, strlen(name));
    if (number == table->items.count)
        MPROOF_APPEND(table->items, mproof_keep(mproof_allocate(1, bytes)));
    return table->items.rows[number];
}

static void *find(const struct by_name *table, const char *name)
{
    uint32_t number = name ? mproof_keys_find(&table->names, name, strlen(name)) : UINT32_MAX;
    return number < table->items.count ? table->items.rows[number] : NULL;
}

struct sources {
    struct by_name functions, marked_phases; /* of struct mproof_reuses */
    struct mproof_reuses all_functions;
    double footprint;
    struct by_name function_curves; /* of struct mixture */
    struct mixture all_code;
};

static void gather_reuses(const struct mproof_analysis *analysis, struct sources *sources)
{
    const struct mproof_profile *profile = analysis->profile;
    for (size_t i = 0; i < profile->reuses.count; i++) {
        const struct mproof_reuse_row *row = &profile->reuses.rows[i];
        bool is_phase = row->phase != MPROOF_NO_ROW;
        const char *name = mproof_analysis_name(
            analysis, is_phase ? profile->phases.rows[row->phase].name : row->function);
        mproof_reuses_add(find_or_add(is_phase ? &sources->marked_phases : &sources->functions,
                                      name, sizeof(struct mproof_reuses)),
                          row);
        if (!is_phase)
            mproof_reuses_add(&sources->all_functions, row);
    }
}

static const struct mproof_reuses *if_enough(const struct mproof_reuses *reuses)
{
    return reuses && reuses->accesses >= LEAST_ACCESSES ? reuses : NULL;
}

/* Functions without rows of their own have been stored as one, under no name. */
static void mix_functions(const struct mproof_analysis *analysis, struct sources *sources)
{
    struct mixture usual =
        from_reuses(if_enough(find(&sources->functions, "")) ?: &sources->all_functions,
                    traffic_of(&analysis->job.dot), sources->footprint);
    for (size_t i = 0; i < analysis->functions.count; i++) {
        const struct mproof_code *code = &analysis->functions.rows[i];
        struct traffic traffic = traffic_of(&code->dot);
        const struct mproof_reuses *own = if_enough(find(&sources->functions, code->function));
        struct mixture mixture =
            own ? from_reuses(own, traffic, sources->footprint) : refitted(&usual, traffic, true);
        add_mixture(&sources->all_code, &mixture, 1);
        if (code->function && traffic.l3 > 0)
            add_mixture(find_or_add(&sources->function_curves, code->function, sizeof(mixture)),
                        &mixture, 1);
    }
    if (!(sources->all_code.traffic.l3 > 0))
        sources->all_code = from_reuses(&sources->all_functions, traffic_of(&analysis->job.dot),
                                        sources->footprint);
}

/* `sum` holds the phases inside. What they leave of the traffic is the phase's, or the job's, own.
 */
static void add_own_part(const struct sources *sources, const struct mproof_phase *phase,
                         struct traffic all, struct mixture *sum)
{
    double dram = fmax(all.dram - sum->traffic.dram, 0);
    struct traffic rest = {fmax(all.l3 - sum->traffic.l3, dram), dram,
                           fmin(fmax(all.written - sum->traffic.written, 0), dram)};
    const struct mproof_reuses *own =
        phase && !phase->automatic ? if_enough(find(&sources->marked_phases, phase->dot.name))
                                   : NULL;
    struct mixture code = {0};
    for (size_t i = 0; phase && i < phase->functions.count; i++) {
        const struct mproof_phase_function *function = &phase->functions.rows[i];
        const struct mixture *its = find(&sources->function_curves, function->name);
        if (its && function->function_share > 0)
            add_mixture(&code, its, function->function_share);
    }
    struct mixture part = own                   ? from_reuses(own, rest, sources->footprint)
                          : code.traffic.l3 > 0 ? refitted(&code, rest, false)
                                                : refitted(&sources->all_code, rest, phase);
    add_mixture(sum, &part, 1);
    *sum = refitted(sum, all, false);
}

/*
 * The range also takes in the error of the bytes that the curve passes through, and the sizes
 * nearby: a step is spread over its bin, which begins right at the step for data of a round size.
 */
static const struct mproof_miss_curve *finish(const struct mixture *mixture,
                                              const struct mproof_dot *dot, double threads,
                                              double footprint)
{
    struct mproof_miss_curve *curve = mproof_kept_array(1, struct mproof_miss_curve);
    *curve = mixture->curve;
    double error = fmax(dot->dram_error_bytes, 0), own = mixture->traffic.dram;
    for (struct mproof_estimate *bytes = curve->dram_bytes; bytes < curve->dram_bytes + POINTS;
         bytes++) {
        ptrdiff_t point = bytes - curve->dram_bytes;
        const struct mproof_estimate *same = &mixture->curve.dram_bytes[point];
        if (point != OWN) {
            bytes->low = fmin(bytes->low, same[MIN(2, POINTS - 1 - point)].low);
            bytes->high = fmax(bytes->high, same[-(point > 0)].high);
        }
        /* Even data that fits is loaded once, and written back once. */
        double size = curve->cache_bytes * mproof_curve_relative_size((int)point);
        bytes->high = fmax(bytes->high, fmin(2 * threads * size, own));
        bytes->value =
            fmax(bytes->value, fmin(2 * threads * (footprint < size ? footprint : 0), own));
        bytes->low = fmax(bytes->low - error * fmin(bytes->low / own, 1), 0);
        bytes->high += error * fmin(bytes->high / own, 1);
        if (isnan(dot->at[MPROOF_LEVEL_DRAM].bytes))
            *bytes = (struct mproof_estimate){NAN, NAN, NAN};
    }
    return curve;
}

void mproof_analyse_miss_curves(struct mproof_analysis *analysis)
{
    struct sources *sources = mproof_kept_array(1, struct sources);
    gather_reuses(analysis, sources);
    if (analysis->types.count != 1 || !if_enough(&sources->all_functions) ||
        isnan(analysis->job.dot.at[MPROOF_LEVEL_DRAM].bytes))
        return;
    sources->footprint = mproof_reuse_footprint(&sources->all_functions);
    mix_functions(analysis, sources);

    struct mproof_phase *phases = analysis->phases.rows;
    struct mixture *at_depth = mproof_kept_array(analysis->phases.count + 2, struct mixture);
    for (size_t i = analysis->phases.count; i-- > 0;) {
        struct mixture *level = &at_depth[(size_t)phases[i].depth], *sum = level + 1;
        add_own_part(sources, &phases[i], traffic_of(&phases[i].dot), sum);
        phases[i].miss_curve = finish(sum, &phases[i].dot, analysis->job.cores, 0);
        /* Automatic phases add nothing to what the functions tell of the job. */
        if (!phases[i].automatic || level > at_depth)
            add_mixture(level, sum, 1);
        *sum = (struct mixture){0};
    }
    add_own_part(sources, NULL, traffic_of(&analysis->job.dot), at_depth);
    analysis->job.miss_curve =
        finish(at_depth, &analysis->job.dot, analysis->job.cores, sources->footprint);
}

struct mproof_estimate mproof_miss_curve_at(const struct mproof_miss_curve *curve,
                                            double cache_bytes)
{
    double place = OWN + MPROOF_CURVE_STEPS * log2(cache_bytes / curve->cache_bytes);
    double within = fmin(fmax(place, 0), POINTS - 1);
    int below = (int)fmin(within, POINTS - 2);
    struct mproof_estimate bytes = {0};
    add_estimate(&bytes, curve->dram_bytes[below], below + 1 - within);
    add_estimate(&bytes, curve->dram_bytes[below + 1], within - below);
    bytes.low = place > within + 1e-9 ? 0 : bytes.low;
    bytes.high *= exp2((within - fmin(place, within)) / MPROOF_CURVE_STEPS);
    return bytes;
}

const char *mproof_why_no_miss_curve(const struct mproof_analysis *analysis)
{
    if (analysis->types.count > 1)
        return "the job ran on several node types; choose one with --type";
    if (analysis->profile->reuses.count)
        return "the cache model saw too little traffic for a miss-ratio curve";
    return "the profile has no reuse distances, which the cache model records";
}

size_t mproof_miss_point_count(const struct mproof_analysis *analysis)
{
    return analysis->job.miss_curve ? (1 + analysis->phases.count) * POINTS : 0;
}

const void *mproof_miss_point(const struct mproof_analysis *analysis, size_t index)
{
    static struct mproof_miss_point made;
    const struct mproof_phase *phase =
        index < POINTS ? NULL : &analysis->phases.rows[index / POINTS - 1];
    const struct mproof_miss_curve *curve = phase ? phase->miss_curve : analysis->job.miss_curve;
    const struct mproof_dot *dot = phase ? &phase->dot : &analysis->job.dot;
    int point = (int)(index % POINTS);
    double size = mproof_curve_relative_size(point);
    made = (struct mproof_miss_point){
        phase ? dot->name : NULL, size, round(size * curve->cache_bytes), curve->dram_bytes[point],
        mproof_ratio(curve->dram_bytes[point].value, dot->at[MPROOF_LEVEL_L1].bytes)};
    return &made;
}
