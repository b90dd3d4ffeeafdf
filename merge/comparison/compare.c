/* Lines up the job and its phases across runs. */
#include "merge/comparison/compare.h"

#include <stdlib.h>
#include <string.h>

#include "merge/analysis.h"
#include "merge/comparison/steps.h"

#define LEAST_REGRESSION_SHARE 0.05 /* of the job's time: shorter phases are too noisy to judge */

struct context {
    struct mproof_comparison *comparison;
    const struct mproof_compare_options *options;
    size_t note_capacity;
};

static void add_note(struct context *context, const char *text)
{
    struct mproof_comparison *comparison = context->comparison;
    comparison->notes.rows = mproof_reserve(comparison->notes.rows, &context->note_capacity,
                                            comparison->notes.count + 1, sizeof(text));
    comparison->notes.rows[comparison->notes.count++] = text;
}

#define NOTE(context, ...) \
    add_note(context, mproof_workspace_format((context)->comparison->workspace, __VA_ARGS__))

static struct mproof_change describe(const struct context *context, size_t run,
                                     const struct mproof_dot *dot,
                                     const struct mproof_balance *balance)
{
    struct mproof_change change = {
        .run = context->comparison->runs.rows[run].label,
        .run_row = run,
        .dot = *dot,
        .ranks = balance->ranks,
        .load_balance = balance->load_balance,
        .communication_efficiency = balance->communication_efficiency,
        .useful_seconds = balance->useful_seconds.mean,
        .projected = run >= context->comparison->measured_runs,
    };
    if (context->options->one_job) {
        change.dot = mproof_dot_retimed(*dot, balance->useful_seconds.max);
        change.communication_efficiency = 1;
    }
    change.speedup = change.scaling_efficiency = change.work_ratio = change.traffic_ratio = NAN;
    change.bandwidth_ratio = change.peak_ratio = change.balance_ratio = NAN;
    change.communication_ratio = NAN;
    return change;
}

/* Whether the work grew with the ranks or stayed the same. Unknown work counts as the same. */
static const char *kind_of_scaling(const struct mproof_job *first, const struct mproof_job *job)
{
    double ranks = log(job->balance.ranks / first->balance.ranks);
    double work = log(job->dot.flops / first->dot.flops);
    if (ranks == 0)
        return NULL;
    return work / ranks > 0.5 ? "weak" : "strong";
}

static void judge(const struct context *context, const struct mproof_change *first,
                  struct mproof_change *change)
{
    struct mproof_comparison *comparison = context->comparison;
    const struct mproof_job *first_job = &comparison->runs.rows[0].analysis->job;
    const struct mproof_job *job = &comparison->runs.rows[change->run_row].analysis->job;
    double before = mproof_own_seconds(&first->dot), after = mproof_own_seconds(&change->dot);
    change->speedup = mproof_ratio(before, after);
    mproof_explain_change(comparison->workspace, first, change);
    if (context->options->one_job || change->projected)
        return;

    change->scaling = kind_of_scaling(first_job, job);
    if (change->scaling)
        change->scaling_efficiency =
            change->speedup *
            (strcmp(change->scaling, "weak") ? first_job->balance.ranks / job->balance.ranks : 1);
    change->regression = after > before * (1 + context->options->threshold) &&
                         change->dot.time_share >= LEAST_REGRESSION_SHARE;
    comparison->regression |= change->regression;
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
            size_t number = mproof_keys_number(&names, phase->dot.name, strlen(phase->dot.name));
            if (number == *count && run < comparison->measured_runs) {
                rows = mproof_reserve(rows, &capacity, ++*count * runs, sizeof(void *));
                memset(&rows[number * runs], 0, runs * sizeof(void *));
            }
            if (number < *count)
                rows[number * runs + run] = phase;
        }
    }
    mproof_keys_clear(&names);
    return rows;
}

/* `phases` has an entry for each run; NULL stands for the whole job. */
static void add_changes(const struct context *context, const struct mproof_phase *const *phases)
{
    struct mproof_comparison *comparison = context->comparison;
    const struct mproof_change *first = &comparison->changes.rows[comparison->changes.count];
    for (size_t run = 0; run < comparison->runs.count; run++) {
        const struct mproof_job *job = &comparison->runs.rows[run].analysis->job;
        if (phases && !phases[run])
            continue;
        struct mproof_change *change = &comparison->changes.rows[comparison->changes.count++];
        *change = phases ? describe(context, run, &phases[run]->dot, &phases[run]->balance)
                         : describe(context, run, &job->dot, &job->balance);
        change->phase = phases ? change->dot.name : NULL;
        if (first->run_row == 0)
            judge(context, first, change);
        else
            change->explanation = "not in the first run";
    }
}

static void line_up(const struct context *context)
{
    struct mproof_comparison *comparison = context->comparison;
    size_t count = 0, most_changes = 0;
    const struct mproof_phase **phases = match_phases(comparison, &count);
    for (size_t run = 0; run < comparison->runs.count; run++)
        most_changes += 1 + comparison->runs.rows[run].analysis->phases.count;
    comparison->changes.rows =
        mproof_workspace_array(comparison->workspace, most_changes, struct mproof_change);
    add_changes(context, NULL);
    for (size_t i = 0; i < count; i++)
        add_changes(context, &phases[i * comparison->runs.count]);
    free(phases);
}

static void note_difference(struct context *context, const char *what, const char *consequence,
                            const struct mproof_run *run, const char *before, const char *after)
{
    before = before ? before : "none";
    after = after ? after : "none";
    if (strcmp(before, after) != 0)
        NOTE(context, "%s: %s in %s, but %s in %s.%s", what, before,
             context->comparison->runs.rows[0].label, after, run->label, consequence);
}

static void note_run(struct context *context, const struct mproof_run *run)
{
    static const char partly[] = " Some of a difference may come from that.";
    const struct mproof_job *first = &context->comparison->runs.rows[0].analysis->job;
    const struct mproof_job *job = &run->analysis->job;
    note_difference(context, "Source of FLOPs", partly, run, first->dot.flops_source,
                    job->dot.flops_source);
    note_difference(context, "Source of DRAM bytes", partly, run, first->dot.dram_source,
                    job->dot.dram_source);
    note_difference(context, "Program", "", run, first->program, job->program);
    if (!run->analysis->complete && !isnan(context->options->threshold)) {
        NOTE(context, "%s is incomplete, so its times cannot pass the threshold.", run->label);
        context->comparison->regression = true;
    }
}

/* The node types of one job share most of their warnings. */
static void note_warnings(struct context *context, const struct mproof_run *run,
                          struct mproof_keys *seen)
{
    for (size_t i = 0; i < run->analysis->warnings.count; i++) {
        const char *warning = run->analysis->warnings.rows[i];
        size_t unseen = seen->count;
        if (!context->options->one_job)
            NOTE(context, "%s: %s", run->label, warning);
        else if (mproof_keys_number(seen, warning, strlen(warning)) == unseen)
            add_note(context, warning);
    }
}

static void add_notes(struct context *context)
{
    const struct mproof_comparison *comparison = context->comparison;
    if (context->options->one_job)
        NOTE(context, "These node types ran one job and waited for each other, so each time is "
                      "that of the type's busiest rank outside MPI, and rates are over that time.");
    if (comparison->runs.count > comparison->measured_runs)
        NOTE(context, "A projection is not a measurement. It assumes that each phase keeps its "
                      "share of its roof, its bytes and its time in MPI, on as many nodes.");
    struct mproof_keys seen = {0};
    for (size_t run = 0; run < comparison->measured_runs; run++) {
        note_run(context, &comparison->runs.rows[run]);
        note_warnings(context, &comparison->runs.rows[run], &seen);
    }
    mproof_keys_clear(&seen);
}

static mproof_status add_projection(struct mproof_comparison *comparison, const char *path)
{
    struct mproof_workspace *workspace = comparison->workspace;
    struct mproof_analysis *projected;
    mproof_status status =
        mproof_project(workspace, comparison->runs.rows[0].analysis, path, &projected);
    if (status == MPROOF_OK)
        comparison->runs.rows[comparison->runs.count++] = (struct mproof_run){
            mproof_workspace_format(workspace, "%s (projected)",
                                    mproof_workspace_printable(workspace, basename(path))),
            projected};
    return status;
}

mproof_status mproof_compare(const struct mproof_run *runs, size_t run_count,
                             const struct mproof_compare_options *options,
                             struct mproof_comparison **out)
{
    size_t projections = 0;
    while (options->projections && options->projections[projections])
        projections++;
    struct mproof_comparison *comparison = mproof_allocate(1, sizeof(*comparison));
    struct mproof_workspace *workspace = mproof_allocate(1, sizeof(*workspace));
    comparison->workspace = workspace;
    comparison->runs.rows =
        mproof_workspace_array(workspace, run_count + projections, struct mproof_run);
    comparison->runs.count = comparison->measured_runs = run_count;
    for (size_t i = 0; i < run_count; i++)
        comparison->runs.rows[i] = (struct mproof_run){
            mproof_workspace_printable(workspace, runs[i].label), runs[i].analysis};

    for (size_t i = 0; i < projections; i++) {
        mproof_status status = add_projection(comparison, options->projections[i]);
        if (status != MPROOF_OK) {
            mproof_comparison_free(comparison);
            return status;
        }
    }
    struct context context = {.comparison = comparison, .options = options};
    line_up(&context);
    add_notes(&context);
    *out = comparison;
    return MPROOF_OK;
}

void mproof_comparison_free(struct mproof_comparison *comparison)
{
    if (!comparison)
        return;
    for (size_t run = comparison->measured_runs; run < comparison->runs.count; run++)
        mproof_analysis_free((struct mproof_analysis *)comparison->runs.rows[run].analysis);
    free(comparison->notes.rows);
    mproof_workspace_free(comparison->workspace);
    free(comparison);
}
