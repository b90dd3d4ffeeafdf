/* Projects a run onto another node type. Phases keep their balance and their time in MPI. */
#include <string.h>

#include "merge/comparison/compare.h"
#include "merge/comparison/steps.h"
#include "merge/comparison/target.h"
#include "merge/comparison/time_model.h"
#include "merge/statistics/miss_curves.h"
#include "merge/statistics/roofline.h"

#define GUESS_FACTOR                                                            \
    1.4 /* by which a guessed roof may be off: half way to another vector width \
         */

struct projector {
    struct mproof_target target;
    MPROOF_LIST(const char *) guessed_roofs; /* that some of the work depends on */
};

static void name_guess(struct projector *projector, const char *name)
{
    for (size_t i = 0; i < projector->guessed_roofs.count; i++)
        if (!strcmp(projector->guessed_roofs.rows[i], name))
            return;
    MPROOF_APPEND(projector->guessed_roofs, name);
}

static double known_or_zero(double seconds)
{
    return seconds > 0 ? seconds : 0;
}

static void set_demand(struct mproof_demands *demands, int resource, double before,
                       struct mproof_estimate after, double doubt)
{
    demands->before[resource] = known_or_zero(before);
    demands->after[resource] = known_or_zero(after.value);
    demands->least_after[resource] = known_or_zero(after.low / doubt);
    demands->most_after[resource] = known_or_zero(after.high * doubt);
}

static void move_peak(struct projector *projector, struct mproof_dot *dot,
                      struct mproof_demands *demands)
{
    const struct mproof_target *target = &projector->target;
    double before = 0, after = 0, guessed = 0;
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++)
        for (int width = 0; width < MPROOF_WIDTHS; width++) {
            const struct mproof_peak_change *peak =
                &target->peaks[precision][width][dot->mix.fused];
            double flops = dot->mix.flops[precision][width];
            if (!(flops > 0) || !peak->name)
                continue;
            before += flops / peak->before;
            after += flops / peak->after;
            guessed += peak->is_guessed * flops / peak->after;
            if (peak->is_guessed)
                name_guess(projector, peak->name);
        }
    const struct mproof_peak_change *top = &target->peaks[MPROOF_DOUBLE][MPROOF_WIDEST][true];
    double faster = after > 0 ? before / after : top->after / top->before;
    double seconds = dot->flops / 1e9 / dot->peak_gflops, moved = seconds / faster;
    set_demand(demands, MPROOF_RESOURCE_PEAK, seconds,
               (struct mproof_estimate){moved, moved, moved},
               pow(GUESS_FACTOR, known_or_zero(guessed / after)));
    dot->peak_gflops *= faster;
    dot->top_gflops = fmax(dot->top_gflops * top->after / top->before, dot->peak_gflops);
}

/* The bytes that would cross a level. Those of L1 and L2 are taken to stay. */
static struct mproof_estimate new_bytes(const struct mproof_target *target,
                                        const struct mproof_miss_curve *curve, int level,
                                        double bytes)
{
    double size = level == MPROOF_LEVEL_DRAM ? target->last_cache_size
                  : level == MPROOF_LEVEL_L3 ? target->l2_size
                                             : 1;
    if (!curve || isnan(size) || fabs(size - 1) < 1e-9)
        return (struct mproof_estimate){bytes, bytes, bytes};
    if (level == MPROOF_LEVEL_DRAM)
        return mproof_miss_curve_at(curve, size * curve->cache_bytes);
    double scale = mproof_ratio(bytes, mproof_miss_curve_at(curve, curve->l2_bytes).value);
    double moved =
        isnan(scale) ? bytes : scale * mproof_miss_curve_at(curve, size * curve->l2_bytes).value;
    return (struct mproof_estimate){moved, moved, moved};
}

/* Puts the dot under the new roofs, still with its measured time. */
static struct mproof_demands move_dot(struct projector *projector,
                                      const struct mproof_miss_curve *curve, struct mproof_dot *dot,
                                      struct mproof_outlook *outlook)
{
    const struct mproof_target *target = &projector->target;
    const struct mproof_peak_change *scalar = &target->peaks[MPROOF_DOUBLE][0][true];
    struct mproof_demands demands = {
        .more_cores = target->more_cores,
        .faster_core = scalar->name ? scalar->after / scalar->before / target->more_cores : 1};
    move_peak(projector, dot, &demands);
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        struct mproof_level_traffic *at = &dot->at[level];
        struct mproof_estimate bytes = new_bytes(target, curve, level, at->bytes);
        double rate = at->roof_gbytes_per_s * 1e9, new_rate = rate * target->bandwidth[level];
        set_demand(&demands, level, at->bytes / rate,
                   (struct mproof_estimate){bytes.value / new_rate, bytes.low / new_rate,
                                            bytes.high / new_rate},
                   target->bandwidth_is_guessed[level] ? GUESS_FACTOR : 1);
        if (level == MPROOF_LEVEL_DRAM) {
            outlook->dram_bytes_low = bytes.low;
            outlook->dram_bytes_high = bytes.high;
        }
        if (level == MPROOF_LEVEL_DRAM && bytes.value != at->bytes) {
            dot->dram_read_bytes = dot->dram_write_bytes = NAN;
            dot->dram_error_bytes = fmax(bytes.high - bytes.value, bytes.value - bytes.low);
            dot->dram_estimated = true;
        }
        at->bytes = bytes.value;
        at->roof_gbytes_per_s = isinf(new_rate) ? NAN : new_rate / 1e9;
    }
    mproof_dot_place_again(dot);
    return demands;
}

static void add_forecast(struct mproof_forecast *sum, const struct mproof_forecast *term,
                         double weight)
{
    for (int part = 0; part <= MPROOF_RESOURCES; part++) {
        sum->before[part] += weight * term->before[part];
        sum->after[part] += weight * term->after[part];
    }
    sum->low += weight * term->low;
    sum->high += weight * term->high;
}

static void describe(const struct mproof_forecast *forecast, double fixed,
                     struct mproof_outlook *outlook)
{
    double all = fixed + mproof_forecast_sum(forecast->before);
    outlook->peak_share = mproof_ratio(forecast->before[MPROOF_RESOURCE_PEAK], all);
    outlook->other_share = mproof_ratio(fixed + forecast->before[MPROOF_NO_RESOURCE], all);
    outlook->bandwidth_share = mproof_at_least(1 - outlook->peak_share - outlook->other_share, 0);
    double direction = fixed + mproof_forecast_sum(forecast->after) - all, most = 0;
    outlook->resource = MPROOF_NO_RESOURCE;
    for (int part = 0; part <= MPROOF_RESOURCES; part++) {
        double change = (forecast->after[part] - forecast->before[part]) * direction;
        outlook->resource = change > most ? part : outlook->resource;
        most = fmax(most, change);
    }
}

/* `inner` is the sum over the phases inside; only the rest is judged by the figures of the whole.
 */
static struct mproof_forecast project(struct projector *projector, struct mproof_forecast inner,
                                      const struct mproof_miss_curve *curve, struct mproof_dot *dot,
                                      struct mproof_balance *balance,
                                      const struct mproof_time_split *split,
                                      struct mproof_outlook *outlook)
{
    double own = mproof_own_seconds(dot), mean = balance->useful_seconds.mean;
    double most = balance->useful_seconds.max;
    struct mproof_demands demands = move_dot(projector, curve, dot, outlook);
    /* No core is at work in this time, so no roof and no number of cores changes it. */
    double fixed = fmin(known_or_zero(split->file_io) + known_or_zero(split->blocked) +
                            known_or_zero(split->device),
                        mean);
    double busy = mean - fixed, covered = mproof_forecast_sum(inner.before);
    struct mproof_forecast whole = mproof_forecast(busy, &demands), forecast = {0};
    if (busy > 0) {
        add_forecast(&forecast, &inner, covered > busy ? busy / covered : 1);
        add_forecast(&forecast, &whole, fmax(1 - covered / busy, 0));
    }
    describe(&forecast, fixed, outlook);

    double imbalance = mean > 0 ? most / mean : 1,
           after = fixed + mproof_forecast_sum(forecast.after);
    *dot = mproof_dot_retimed(*dot, own - most + imbalance * after);
    dot->time_estimated = true;
    /* Other numbers of cores share out the messages, but also send more or fewer of them. */
    double doubt = fmax(demands.more_cores, 1 / demands.more_cores);
    outlook->seconds_low = (own - most) / doubt + imbalance * (fixed + forecast.low);
    outlook->seconds_high = (own - most) * doubt + imbalance * (fixed + forecast.high);
    balance->useful_seconds.mean = after;
    balance->communication_efficiency = mproof_ratio(imbalance * after, dot->seconds);
    balance->parallel_efficiency = mproof_ratio(after, dot->seconds);
    return forecast;
}

static size_t count_all_phases(const struct mproof_analysis *analysis)
{
    size_t count = 0;
    while (count < analysis->profile->phases.count &&
           analysis->workspace->all_phases[count].dot.name)
        count++;
    return count;
}

/* From the innermost phases outwards. Those that a filter hides still count towards the job. */
static void project_all(struct projector *projector, struct mproof_analysis *projected,
                        struct mproof_outlook *outlooks)
{
    size_t count = projected->phases.count = count_all_phases(projected);
    struct mproof_phase *phases = mproof_kept_array(count, struct mproof_phase);
    struct mproof_forecast *at_depth = mproof_kept_array(count + 2, struct mproof_forecast);
    struct mproof_job *job = &projected->job;
    const struct mproof_phase *measured = projected->workspace->all_phases;
    projected->phases.rows = phases;
    for (size_t i = count; i-- > 0;) {
        struct mproof_phase *phase = &phases[i];
        *phase = measured[i];
        struct mproof_forecast *level = &at_depth[(size_t)phase->depth], inner = {0};
        /* Times are means over the ranks that took part, and are added up as sums over ranks. */
        add_forecast(&inner, &level[1], 1 / phase->balance.ranks);
        struct mproof_forecast forecast =
            project(projector, inner, phase->miss_curve, &phase->dot, &phase->balance,
                    &phase->time_split, &outlooks[1 + i]);
        level[1] = (struct mproof_forecast){0};
        if (phase->automatic == measured[0].automatic)
            add_forecast(level, &forecast, phase->balance.ranks);
    }
    struct mproof_forecast inner = {0};
    add_forecast(&inner, at_depth, 1 / job->balance.ranks);
    project(projector, inner, job->miss_curve, &job->dot, &job->balance, &job->time_split,
            outlooks);
    for (size_t i = 0; i < count; i++)
        phases[i].dot.time_share = mproof_ratio(phases[i].dot.seconds, job->dot.seconds);
}

static const char *note_on_caches(const struct mproof_analysis *measured,
                                  const struct mproof_roofs_section *section, double size)
{
    bool states_size = section->roofs.caches[MPROOF_LEVEL_L3].bytes || !isnan(size);
    if (!states_size)
        return "The file gives no size of its last cache, so the DRAM bytes are kept.";
    if (fabs(size - 1) < 1e-9)
        return NULL;
    if (isnan(size) || !measured->job.miss_curve)
        return mproof_kept_text("The DRAM bytes are kept, whatever the caches: %s.",
                                mproof_why_no_miss_curve(measured));
    return mproof_kept_text("The DRAM bytes are those of the run's miss-ratio curves at %s its "
                            "last cache.",
                            mproof_times(size));
}

static void add_notes(struct projector *projector, const struct mproof_analysis *measured,
                      const struct mproof_roofs_section *section, struct mproof_run *run)
{
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        if (projector->target.bandwidth_is_guessed[level])
            name_guess(projector, mproof_level_names[level]);
    const char *names = NULL;
    for (size_t i = 0; i < projector->guessed_roofs.count; i++)
        names = mproof_kept_text("%s%s%s", names ?: "", names ? ", " : "",
                                 projector->guessed_roofs.rows[i]);
    if (names)
        MPROOF_APPEND(run->notes,
                      mproof_kept_text("Roofs that the file lacks, guessed by analogy with the "
                                       "run's own node: %s.",
                                       names));
    for (size_t i = 0; i < projector->target.guesses.count; i++)
        MPROOF_APPEND(run->notes, projector->target.guesses.rows[i]);
    const char *caches = note_on_caches(measured, section, projector->target.last_cache_size);
    if (caches)
        MPROOF_APPEND(run->notes, caches);
}

struct mproof_run mproof_project(const struct mproof_analysis *measured,
                                 const struct mproof_roofs_section *section, const char *label)
{
    struct projector projector = {.target = mproof_target_of(measured, section)};
    struct mproof_analysis *projected = mproof_kept_array(1, struct mproof_analysis);
    *projected = *measured;
    projected->job.cores = projector.target.cores;
    struct mproof_outlook *outlooks =
        mproof_kept_array(1 + count_all_phases(measured), struct mproof_outlook);
    project_all(&projector, projected, outlooks);

    struct mproof_run run = {label, projected, true, .outlooks = outlooks};
    add_notes(&projector, measured, section, &run);
    return run;
}
