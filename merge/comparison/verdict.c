/* Whether two runs can be compared at all, and one sentence on how they compare. */
#include <string.h>

#include "common/text.h"
#include "merge/comparison/steps.h"
#include "merge/jobs.h"
#include "profile/keys.h"

/* Solvers need a few more iterations, and more ranks repeat more of the work at their borders. */
#define SAME_WORK 1.25
#define WORK_GROWTH 0.25 /* as a power of the ratio of ranks */
#define LEAST_NAMED_PART 0.2

static bool is_about(double work, double expected, double ranks)
{
    return !(fabs(log(work / expected)) > fmax(log(SAME_WORK), WORK_GROWTH * fabs(log(ranks))));
}

static double work_ratio(const struct mproof_analysis *first, const struct mproof_analysis *other,
                         const char **unit)
{
    return mproof_work_ratio(&first->job.dot, &other->job.dot, unit);
}

/* The share of the other run's sampled time that is in functions which the first run has too. */
static double share_in_common(const struct mproof_analysis *first,
                              const struct mproof_analysis *other)
{
    struct mproof_keys names = {0};
    for (size_t i = 0; i < first->functions.count; i++) {
        const struct mproof_dot *dot = &first->functions.rows[i].dot;
        if (dot->seconds > 0)
            mproof_keys_number(&names, dot->name, strlen(dot->name));
    }
    double all = 0, common = 0;
    for (size_t i = 0; i < other->functions.count; i++) {
        const struct mproof_dot *dot = &other->functions.rows[i].dot;
        all += dot->seconds;
        if (mproof_keys_find(&names, dot->name, strlen(dot->name)) != UINT32_MAX)
            common += dot->seconds;
    }
    double share = names.count ? mproof_ratio(common, all) : NAN;
    mproof_keys_clear(&names);
    return share;
}

/* Two builds of a program often have two names, but the same routines or the very same work. */
static bool is_another_program(const struct mproof_analysis *first,
                               const struct mproof_analysis *other)
{
    if (!strcmp(basename(mproof_job_program(&first->job) ?: ""),
                basename(mproof_job_program(&other->job) ?: "")))
        return false;
    double work = work_ratio(first, other, &(const char *){0});
    return !(share_in_common(first, other) >= 0.5) && (isnan(work) || mproof_is_clear(work));
}

const char *mproof_kind_of_scaling(const struct mproof_analysis *first,
                                   const struct mproof_analysis *other)
{
    double ranks = other->job.balance.ranks / first->job.balance.ranks;
    double work = work_ratio(first, other, &(const char *){0});
    if (ranks == 1 || is_another_program(first, other))
        return NULL;
    bool is_nearer_weak = log(work) / log(ranks) > 0.5; /* unknown work counts as the same */
    if (!is_about(work, is_nearer_weak ? ranks : 1, ranks))
        return NULL;
    return is_nearer_weak ? "weak" : "strong";
}

/* Returns what stands before the verdict, if the runs are not of one problem. */
static const char *relate(const struct mproof_comparison *comparison, struct mproof_run *run)
{
    const struct mproof_analysis *first = comparison->runs.rows->analysis, *other = run->analysis;
    const char *unit, *scaling = mproof_kind_of_scaling(first, other);
    double work = work_ratio(first, other, &unit);
    bool is_same = scaling ? !strcmp(scaling, "strong") : is_about(work, 1, 1);
    /* Node types each do their part of one problem, however large that part is. */
    if (run->projected || comparison->one_job) {
        run->relation = "same problem";
    } else if (is_another_program(first, other)) {
        run->relation = "different program";
        return mproof_kept_text("These are different programs, %s and %s, so their times say "
                                "nothing of the machines.",
                                mproof_job_program(&first->job) ?: "an unknown one",
                                mproof_job_program(&other->job) ?: "an unknown one");
    } else if (is_same || scaling) {
        run->relation = is_same ? "same problem" : "scaled problem";
    } else {
        run->relation = "different problem";
        return mproof_kept_text("This is a different problem or algorithm: %s has %s the %s.",
                                run->label, mproof_times(work), unit);
    }
    return NULL;
}

/* The one that makes the largest part of the job's change, if that part is worth naming. */
static const struct mproof_change *most_changed(const mproof_change_list *list,
                                                const struct mproof_change *job)
{
    const struct mproof_change *most = NULL;
    double largest_part = LEAST_NAMED_PART;
    for (size_t i = 0; i < list->count; i++) {
        double part = list->rows[i].added_seconds / job->added_seconds;
        if (list->rows[i].run_row == job->run_row && part > largest_part) {
            most = &list->rows[i];
            largest_part = part;
        }
    }
    return most;
}

/* A routine that only one run has may just have taken another's place, so its library says more. */
static const char *name_most_changed(const struct mproof_comparison *comparison,
                                     const struct mproof_change *job)
{
    const struct mproof_change *routine = most_changed(&comparison->functions, job);
    const struct mproof_change *library = most_changed(&comparison->libraries, job);
    const struct mproof_change *most = routine && !isnan(routine->speedup) ? routine : library ?: routine;
    if (!most || !strcmp(comparison->runs.rows[job->run_row].relation, "different problem"))
        return "";
    return mproof_kept_text(" The %s that changed most is %s: %s against %s.",
                            most == routine ? "routine" : "program or library", most->dot.name,
                            MPROOF_TIME(most->dot.seconds),
                            MPROOF_TIME(most->dot.seconds - most->added_seconds));
}

static const char *compare_times(const struct mproof_comparison *comparison,
                                 const struct mproof_change *job)
{
    const char *first = comparison->runs.rows->label;
    double seconds = mproof_own_seconds(&job->dot), before = seconds - job->added_seconds;
    if (!(job->speedup > 0))
        return mproof_kept_text("The time of %s cannot be set against that of %s.", job->run,
                                first);
    const char *range = !job->projected
                            ? ""
                            : mproof_kept_text(" (%s to %s)", MPROOF_TIME(job->outlook.seconds_low),
                                               MPROOF_TIME(job->outlook.seconds_high));
    const char *times =
        mproof_kept_text("%s%s against %s", MPROOF_TIME(seconds), range, MPROOF_TIME(before));
    if (!mproof_is_clear(job->speedup))
        return mproof_kept_text("%s %s about as long as %s: %s.", job->run,
                                job->projected ? "would take" : "takes", first, times);
    return mproof_kept_text(
        "%s %s %s %s than %s, %s%s%s.%s", job->run, job->projected ? "would be" : "is",
        mproof_times(fmax(job->speedup, 1 / job->speedup)), job->speedup > 1 ? "faster" : "slower",
        first, times, job->explanation ? ": " : "", job->explanation ?: "",
        name_most_changed(comparison, job));
}

void mproof_give_verdicts(struct mproof_comparison *comparison)
{
    for (size_t i = 1; i < comparison->runs.count; i++) {
        struct mproof_run *run = &comparison->runs.rows[i];
        struct mproof_change *job = &comparison->changes.rows[i];
        const char *warning = relate(comparison, run);
        bool is_unrelated = !strcmp(run->relation, "different program");
        if (is_unrelated)
            job->cause = job->explanation = NULL;
        run->verdict = is_unrelated ? warning
                                    : mproof_kept_text("%s%s%s", warning ?: "", warning ? " " : "",
                                                       compare_times(comparison, job));
        job->relation = run->relation;
        job->verdict = run->verdict;
    }
}
