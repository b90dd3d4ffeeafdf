/* A scaling series: the job and each phase against the number of ranks. */
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "merge/comparison/steps.h"
#include "merge/statistics/roofline.h"

#define ACCEPTABLE 0.8        /* the POP centre's rule of thumb for an efficiency */
#define LEAST_TIME_SHARE 0.05 /* of a phase that can be said to hold the job back */
#define LEAST_COMPUTING 0.01  /* of a phase's time; a ratio to less than that is mostly noise */

static double job_ranks(const struct mproof_comparison *comparison, size_t run)
{
    return comparison->runs.rows[run].analysis->job.balance.ranks;
}

static int fewest_ranks_first(const void *a, const void *b, void *comparison)
{
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return mproof_larger_first(job_ranks(comparison, second), job_ranks(comparison, first))
               ?: (first > second) - (first < second);
}

/* The kind that all runs have against the one with the fewest ranks, or NULL. */
static const char *kind_of_series(const struct mproof_comparison *comparison, const size_t *order,
                                  size_t count)
{
    const struct mproof_run *runs = comparison->runs.rows;
    const char *kind = NULL;
    size_t sizes = 1;
    for (size_t i = 1; i < count; i++) {
        sizes += job_ranks(comparison, order[i]) > job_ranks(comparison, order[i - 1]);
        if (sizes == 1)
            continue;
        const char *its = mproof_kind_of_scaling(runs[order[0]].analysis, runs[order[i]].analysis);
        if (!its || (kind && strcmp(kind, its) != 0))
            return NULL;
        kind = its;
    }
    return sizes >= 3 ? kind : NULL;
}

static double computing_seconds(const struct mproof_change *change)
{
    double seconds = change->balance.useful_seconds.mean;
    return seconds >= LEAST_COMPUTING * mproof_own_seconds(&change->dot) ? seconds : NAN;
}

/*
 * `in_run` has the change of the job or of one phase in each run, or NULL. A routine may be too
 * short to be a phase at few ranks, and is then held against the first run in which it is one.
 */
static void add_points(struct mproof_comparison *comparison,
                       const struct mproof_change *const *in_run, const size_t *order)
{
    struct mproof_scaling *scaling = &comparison->scaling;
    size_t first = 0;
    while (first + 1 < scaling->runs && !in_run[order[first]])
        first++;
    if (first + 1 == scaling->runs || !in_run[order[scaling->runs - 1]])
        return;
    const struct mproof_change *base = in_run[order[first]];
    struct mproof_change absent = {.dot = mproof_dot_unknown()};
    absent.balance.useful_seconds.mean = absent.balance.parallel_efficiency = NAN;
    absent.balance.load_balance = absent.balance.communication_efficiency = NAN;
    absent.balance.serialisation_efficiency = absent.balance.transfer_efficiency = NAN;
    for (size_t i = 0; i < scaling->runs; i++) {
        const struct mproof_change *change = in_run[order[i]] ?: &absent;
        double ranks = job_ranks(comparison, order[i]) / job_ranks(comparison, order[first]);
        double work = strcmp(scaling->kind, "weak") ? 1 : ranks;
        double seconds = mproof_own_seconds(&change->dot);
        double speedup = work * mproof_ratio(mproof_own_seconds(&base->dot), seconds);
        struct mproof_scaling_point point = {
            .phase = base->phase,
            .run = comparison->runs.rows[order[i]].label,
            .ranks = job_ranks(comparison, order[i]),
            .seconds = seconds,
            .time_share = change->dot.time_share,
            .speedup = speedup,
            .efficiency = speedup / ranks,
            .computation_scaling =
                work / ranks * mproof_ratio(computing_seconds(base), computing_seconds(change)),
            .balance = change->balance,
        };
        MPROOF_APPEND(scaling->points, point);
    }
}

/* Which factor of the efficiency has fallen most since the fewest ranks. */
static const char *weakest_factor(const struct mproof_scaling_point *base,
                                  const struct mproof_scaling_point *point)
{
    double balance = point->balance.load_balance / base->balance.load_balance;
    double communication =
        point->balance.communication_efficiency / base->balance.communication_efficiency;
    double least = fmin(point->computation_scaling, fmin(balance, communication));
    if (isnan(least))
        return "";
    if (least == balance)
        return mproof_kept_text(", as its load balance falls to %s",
                                mproof_percent(point->balance.load_balance).text);
    if (least == communication)
        return mproof_kept_text(", as its communication efficiency falls to %s",
                                mproof_percent(point->balance.communication_efficiency).text);
    return mproof_kept_text(", as its computing takes %s as long as it ideally would",
                            mproof_times(1 / least));
}

static double lost_seconds(const struct mproof_scaling_point *point)
{
    return point->seconds * (1 - point->efficiency);
}

/* Of the phases that fall short at the fewest ranks, the one that loses most time by it. */
static const char *find_first_to_stop(struct mproof_scaling *scaling)
{
    struct mproof_scaling_point *points = scaling->points.rows, *worst = NULL;
    size_t step = 0;
    while (!worst && ++step < scaling->runs)
        for (size_t first = scaling->runs; first < scaling->points.count; first += scaling->runs) {
            struct mproof_scaling_point *point = &points[first + step];
            if (points[first + scaling->runs - 1].time_share >= LEAST_TIME_SHARE &&
                !mproof_is_remainder(point->phase) && point->efficiency < ACCEPTABLE &&
                (!worst || lost_seconds(point) > lost_seconds(worst)))
                worst = point;
        }
    if (!worst)
        return scaling->points.count > scaling->runs ? " No larger phase falls below 80%." : "";
    const struct mproof_scaling_point *base = worst - step;
    while (isnan(base->seconds))
        base++;
    scaling->first_to_stop = worst->phase;
    worst->stops_first = true;
    return mproof_kept_text(" The first phase to stop scaling is %s: %s at %.0f ranks%s.",
                            worst->phase, mproof_percent(worst->efficiency).text, worst->ranks,
                            weakest_factor(base, worst));
}

void mproof_find_scaling(struct mproof_comparison *comparison)
{
    struct mproof_scaling *scaling = &comparison->scaling;
    size_t *order = mproof_kept_array(comparison->runs.count, size_t), count = 0;
    for (; count < comparison->runs.count && !comparison->runs.rows[count].projected; count++)
        order[count] = count;
    qsort_r(order, count, sizeof(*order), fewest_ranks_first, comparison);
    scaling->kind = comparison->one_job ? NULL : kind_of_series(comparison, order, count);
    if (!scaling->kind)
        return;

    scaling->runs = count;
    const struct mproof_change **in_run =
        mproof_kept_array(comparison->runs.count, const struct mproof_change *);
    const struct mproof_change *end = comparison->changes.rows + comparison->changes.count;
    for (const struct mproof_change *change = comparison->changes.rows; change < end; change++) {
        in_run[change->run_row] = change;
        if (change + 1 < end && mproof_is_same_phase(change, change + 1))
            continue;
        add_points(comparison, in_run, order);
        memset(in_run, 0, comparison->runs.count * sizeof(void *));
    }
    const struct mproof_scaling_point *base = scaling->points.rows, *most = base + count - 1;
    scaling->verdict = mproof_kept_text(
        "From %.0f to %.0f ranks the job's %s scaling efficiency is %s%s.%s", base->ranks,
        most->ranks, scaling->kind, mproof_percent(most->efficiency).text,
        most->efficiency < ACCEPTABLE ? weakest_factor(base, most) : "",
        find_first_to_stop(scaling));
}

const bool *mproof_scaling_choose(const struct mproof_scaling *scaling, size_t most)
{
    size_t count = scaling->points.count / scaling->runs;
    double *shares = mproof_kept_array(2 * count, double), *sorted = shares + count;
    for (size_t i = 0; i < count; i++) {
        const struct mproof_scaling_point *last =
            &scaling->points.rows[(i + 1) * scaling->runs - 1];
        shares[i] = sorted[i] =
            !i || last->phase == scaling->first_to_stop ? INFINITY : fmax(last->time_share, 0);
    }
    double too_small = count > most ? mproof_select(sorted, count, count - most - 1) : -1;
    bool *is_chosen = mproof_kept_array(count, bool);
    for (size_t i = 0; i < count; i++)
        is_chosen[i] = shares[i] > too_small || isinf(shares[i]);
    return is_chosen;
}
