/* Lines up the job and its phases across runs. */
#include "merge/comparison/compare.h"

#include <string.h>

#include "common/text.h"
#include "merge/comparison/steps.h"
#include "merge/jobs.h"
#include "profile/keys.h"

#define LEAST_REGRESSION_SHARE 0.05 /* of the job's time: shorter phases are too noisy to judge */

#define NOTE(comparison, ...) MPROOF_APPEND((comparison)->notes, mproof_kept_text(__VA_ARGS__))

struct mproof_change mproof_change_of(const struct mproof_comparison *comparison, size_t run,
                                      const struct mproof_dot *dot,
                                      const struct mproof_balance *balance)
{
    const struct mproof_run *its = &comparison->runs.rows[run];
    struct mproof_change change = {
        .run = its->label,
        .run_row = run,
        .dot = *dot,
        .balance = balance ? *balance
                           : (struct mproof_balance){.load_balance = 1,
                                                     .communication_efficiency = 1,
                                                     .useful_seconds.mean = dot->seconds},
        .cores = its->analysis->job.cores,
        .outlook = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0},
        .projected = its->projected,
    };
    if (balance)
        change.cores *= balance->ranks / its->analysis->job.balance.ranks;
    if (balance && comparison->one_job) {
        change.dot = mproof_dot_retimed(*dot, balance->useful_seconds.max);
        change.balance.communication_efficiency = 1;
    }
    change.speedup = change.scaling_efficiency = change.work_ratio = change.traffic_ratio = NAN;
    change.bandwidth_ratio = change.peak_ratio = change.balance_ratio = NAN;
    change.communication_ratio = change.added_seconds = NAN;
    return change;
}

static void judge(struct mproof_comparison *comparison, const struct mproof_change *first,
                  struct mproof_change *change)
{
    mproof_explain_change(first, change);
    if (comparison->one_job || change->projected)
        return;

    const struct mproof_run *run = &comparison->runs.rows[change->run_row];
    double ranks =
        run->analysis->job.balance.ranks / comparison->runs.rows->analysis->job.balance.ranks;
    change->scaling = run->scaling;
    /* It is that of going from the fewer ranks to the more, whichever run comes first. */
    if (change->scaling)
        change->scaling_efficiency = pow(
            change->speedup / (strcmp(change->scaling, "weak") ? ranks : 1), ranks > 1 ? 1 : -1);
    change->regression = mproof_own_seconds(&change->dot) >
                             mproof_own_seconds(&first->dot) * (1 + comparison->threshold) &&
                         change->dot.time_share >= LEAST_REGRESSION_SHARE &&
                         !mproof_is_remainder(change->phase);
    comparison->regression |= change->regression;
}

/* A routine is called "(rest)" only in the runs in which most of it lies in other phases. */
static size_t length_without_rest(const struct mproof_phase *phase)
{
    const char *rest = phase->is_routine ? strstr(phase->dot.name, " (rest)") : NULL;
    return rest && !rest[strlen(" (rest)")] ? (size_t)(rest - phase->dot.name)
                                            : strlen(phase->dot.name);
}

/* For each phase name in any measured run, its row in each run, or NULL. */
static const struct mproof_phase **match_phases(const struct mproof_comparison *comparison,
                                                size_t *count)
{
    size_t runs = comparison->runs.count, capacity = 0;
    const struct mproof_phase **rows = NULL;
    struct mproof_keys names = {0};
    for (size_t run = 0; run < runs; run++) {
        const struct mproof_analysis *analysis = comparison->runs.rows[run].analysis;
        for (size_t i = 0; i < analysis->phases.count; i++) {
            const struct mproof_phase *phase = &analysis->phases.rows[i];
            size_t number = mproof_keys_number(&names, phase->dot.name, length_without_rest(phase));
            if (number == *count && !comparison->runs.rows[run].projected) {
                rows = mproof_reserve(rows, &capacity, ++*count * runs, sizeof(void *));
                memset(&rows[number * runs], 0, runs * sizeof(void *));
            }
            if (number < *count)
                rows[number * runs + run] = phase;
        }
    }
    mproof_keys_clear(&names);
    return mproof_keep(rows);
}

/* `phases` has an entry for each run; NULL stands for the whole job. */
static void add_changes(struct mproof_comparison *comparison,
                        const struct mproof_phase *const *phases)
{
    const struct mproof_change *first = &comparison->changes.rows[comparison->changes.count];
    for (size_t run = 0; run < comparison->runs.count; run++) {
        const struct mproof_run *its = &comparison->runs.rows[run];
        const struct mproof_job *job = &its->analysis->job;
        if (phases && !phases[run])
            continue;
        struct mproof_change *change = &comparison->changes.rows[comparison->changes.count++];
        *change = phases
                      ? mproof_change_of(comparison, run, &phases[run]->dot, &phases[run]->balance)
                      : mproof_change_of(comparison, run, &job->dot, &job->balance);
        change->time_split = phases ? phases[run]->time_split : job->time_split;
        if (its->outlooks)
            change->outlook =
                its->outlooks[phases ? 1 + phases[run] - its->analysis->phases.rows : 0];
        change->phase = phases ? first->dot.name : NULL;
        if (first->run_row == 0)
            judge(comparison, first, change);
        else
            change->explanation = "not in the first run";
    }
}

static void line_up(struct mproof_comparison *comparison)
{
    size_t count = 0, most_changes = 0;
    const struct mproof_phase **phases = match_phases(comparison, &count);
    for (size_t run = 0; run < comparison->runs.count; run++)
        most_changes += 1 + comparison->runs.rows[run].analysis->phases.count;
    comparison->changes.rows = mproof_kept_array(most_changes, struct mproof_change);
    add_changes(comparison, NULL);
    for (size_t i = 0; i < count; i++)
        add_changes(comparison, &phases[i * comparison->runs.count]);
}

static void note_difference(struct mproof_comparison *comparison, const char *what,
                            const char *consequence, const struct mproof_run *run,
                            const char *before, const char *after)
{
    before = before ?: "none";
    after = after ?: "none";
    if (strcmp(before, after) != 0)
        NOTE(comparison, "%s: %s in %s, but %s in %s.%s", what, before,
             comparison->runs.rows[0].label, after, run->label, consequence);
}

static void note_run(struct mproof_comparison *comparison, const struct mproof_run *run)
{
    static const char partly[] = " Some of a difference may come from that.";
    const struct mproof_job *first = &comparison->runs.rows[0].analysis->job;
    const struct mproof_job *job = &run->analysis->job;
    note_difference(comparison, "Source of FLOPs", partly, run, first->dot.flops_source,
                    job->dot.flops_source);
    note_difference(comparison, "Source of DRAM bytes", partly, run, first->dot.dram_source,
                    job->dot.dram_source);
    note_difference(comparison, "Program", "", run, mproof_job_program(first),
                    mproof_job_program(job));
    if (!run->analysis->complete && !isnan(comparison->threshold)) {
        NOTE(comparison, "%s is incomplete, so its times cannot pass the threshold.", run->label);
        comparison->regression = true;
    }
}

/* The node types of one job share most of their warnings. */
static void note_warnings(struct mproof_comparison *comparison, const struct mproof_run *run,
                          struct mproof_keys *seen)
{
    for (size_t i = 0; i < run->analysis->warnings.count; i++) {
        const char *warning = run->analysis->warnings.rows[i];
        size_t unseen = seen->count;
        if (!comparison->one_job)
            NOTE(comparison, "%s: %s", run->label, warning);
        else if (mproof_keys_number(seen, warning, strlen(warning)) == unseen)
            NOTE(comparison, "%s", warning);
    }
}

static void add_notes(struct mproof_comparison *comparison)
{
    if (comparison->one_job)
        NOTE(comparison,
             "These node types ran one job and waited for each other, so each time is "
             "that of the type's busiest rank outside MPI, and rates are over that time.");
    if (comparison->runs.rows[comparison->runs.count - 1].projected)
        NOTE(comparison, "A projection is not a measurement. It assumes that each phase keeps its "
                         "load balance and its time in MPI, on as many nodes, and that its work "
                         "divides evenly among their cores.");
    struct mproof_keys seen = {0};
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct mproof_run *run = &comparison->runs.rows[i];
        for (size_t note = 0; note < run->notes.count; note++)
            NOTE(comparison, "%s: %s", run->label, run->notes.rows[note]);
        if (run->projected)
            continue;
        note_run(comparison, run);
        note_warnings(comparison, run, &seen);
    }
    mproof_keys_clear(&seen);
}

const struct mproof_comparison *mproof_compare(const struct mproof_run *runs, size_t run_count,
                                               bool one_job, double threshold)
{
    struct mproof_comparison *comparison = mproof_kept_array(1, struct mproof_comparison);
    comparison->one_job = one_job;
    comparison->threshold = threshold;
    for (size_t i = 0; i < run_count; i++) {
        MPROOF_APPEND(comparison->runs, runs[i]);
        comparison->runs.rows[i].label = mproof_text_printable(runs[i].label);
        comparison->runs.rows[i].scaling = mproof_kind_of_scaling(runs->analysis, runs[i].analysis);
    }
    line_up(comparison);
    mproof_compare_code(comparison);
    mproof_find_scaling(comparison);
    mproof_give_verdicts(comparison);
    add_notes(comparison);
    return comparison;
}
