/* What mproof compare prints: for the job and each phase, a line for each run. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/names.h"
#include "viz_export/scene/order.h"
#include "viz_export/text/print.h"

#define COLUMNS " %8s %8s %7s %5s %-8s %7s %8s"
#define SCALING_COLUMNS "%6s %8s %8s %7s %7s %8s %7s %5s %7s %8s"
#define LEAST_CHANGE 0.01 /* of the first run's time, for code to be listed */

enum {
    COLUMNS_WIDTH = 58
};

/* The changes of the job or of one phase. */
struct block {
    const struct mproof_change *changes;
    size_t count;
    double weight; /* the job and regressions are always shown */
};

static void print_outlook(const struct mproof_page *page, const struct mproof_change *change)
{
    const struct mproof_outlook *outlook = &change->outlook;
    if (isnan(outlook->other_share))
        return;
    mproof_print_paragraph(
        page, "", 6,
        mproof_kept_text(
            "range %s to %s; of its computing, %s follows bandwidth, %s the peak, %s neither",
            MPROOF_TIME(outlook->seconds_low), MPROOF_TIME(outlook->seconds_high),
            mproof_percent(outlook->bandwidth_share).text, mproof_percent(outlook->peak_share).text,
            mproof_percent(outlook->other_share).text));
    if (outlook->dram_bytes_low < outlook->dram_bytes_high)
        mproof_print_paragraph(
            page, "", 6,
            mproof_kept_text("DRAM traffic %s (%s to %s)",
                             mproof_scaled(change->dot.at[MPROOF_LEVEL_DRAM].bytes, "B").text,
                             mproof_scaled(outlook->dram_bytes_low, "B").text,
                             mproof_scaled(outlook->dram_bytes_high, "B").text));
}

static void print_change(const struct mproof_page *page, int label_width, bool in_series,
                         const struct mproof_change *change)
{
    const struct mproof_dot *dot = &change->dot;
    fputs("  ", page->out);
    mproof_text_fit(page->out, change->run, label_width);
    fprintf(page->out, COLUMNS "\n", mproof_marked_time(dot).text, mproof_marked_gflops(dot).text,
            mproof_marked_intensity(dot).text, mproof_percent(dot->roof_share).text,
            mproof_bound_word(dot), mproof_percent(change->balance.load_balance).text,
            mproof_marked(mproof_rounded(change->speedup), change->projected).text);

    const char *verdict = change->regression    ? "REGRESSION"
                          : change->speedup > 1 ? "faster"
                                                : "slower";
    if (change->cause || change->regression)
        mproof_print_paragraph(
            page, "", 6,
            mproof_kept_text("%s: %s", verdict,
                             change->cause ? change->explanation : "slower than allowed"));
    else if (change->explanation)
        mproof_print_paragraph(page, "", 6, change->explanation);
    if (change->projected)
        print_outlook(page, change);
    if (change->scaling && !in_series)
        mproof_print_paragraph(page, "", 6,
                               mproof_kept_text("%s scaling efficiency %s", change->scaling,
                                                mproof_percent(change->scaling_efficiency).text));
}

static struct block *find_blocks(const struct mproof_comparison *comparison, size_t *count)
{
    struct block *blocks = mproof_kept_array(comparison->changes.count, struct block);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct mproof_change *change = &comparison->changes.rows[i];
        if (!i || !mproof_is_same_phase(change - 1, change))
            blocks[(*count)++].changes = change;
        struct block *block = &blocks[*count - 1];
        block->count++;
        block->weight = fmax(block->weight, change->dot.time_share);
        if (!change->phase || change->regression)
            block->weight = INFINITY;
    }
    return blocks;
}

static void print_runs(const struct mproof_page *page, const struct mproof_comparison *comparison)
{
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct mproof_run *run = &comparison->runs.rows[i];
        const struct mproof_analysis *analysis = run->analysis;
        const char *type = analysis->types.count > 1 ? "mixed" : analysis->types.rows->dot.name;
        bool shows_type = !run->projected && strcmp(type, run->label) != 0;
        mproof_print_paragraph(
            page, i ? "" : "Runs", 6,
            mproof_kept_text("%s: ranks %.0f, nodes %.0f, cores %.0f%s%s", run->label,
                             analysis->job.balance.ranks, analysis->job.nodes, analysis->job.cores,
                             shows_type ? ", type " : "", shows_type ? type : ""));
    }
}

/* Only rows with something to say: most code takes as long as before. */
static void print_code(const struct mproof_page *page, const struct mproof_comparison *comparison,
                       const char *title, const mproof_change_list *list)
{
    double least_seconds = LEAST_CHANGE * mproof_own_seconds(&comparison->changes.rows->dot);
    size_t count = 0;
    for (const struct mproof_change *change = list->rows; change < list->rows + list->count;
         change++) {
        if (!change->explanation || !(fabs(change->added_seconds) >= least_seconds) ||
            ++count > page->most_rows)
            continue;
        if (count == 1)
            fprintf(page->out, "\n%s that changed most (sampled times)\n", title);
        mproof_print_line(page, "  ", mproof_name_within(change->dot.name, page->width - 2));
        mproof_print_paragraph(
            page, "", 6,
            mproof_kept_text("%s in %s against %s: %s", MPROOF_TIME(change->dot.seconds),
                             change->run, MPROOF_TIME(change->dot.seconds - change->added_seconds),
                             change->explanation));
    }
    mproof_print_rest(page, page->most_rows, count);
}

static void print_scaling(const struct mproof_page *page, const struct mproof_scaling *scaling)
{
    fprintf(page->out, "\n" SCALING_COLUMNS "\n", "ranks", "time", "speed-up", "scaling", "compute",
            "parallel", "balance", "comm.", "serial.", "transfer");
    size_t count = scaling->points.count / scaling->runs;
    const bool *chosen = mproof_scaling_choose(scaling, page->most_rows);
    for (size_t i = 0; i < scaling->points.count; i++) {
        const struct mproof_scaling_point *point = &scaling->points.rows[i];
        if (!chosen[i / scaling->runs])
            continue;
        if (i % scaling->runs == 0)
            mproof_print_line(page, "",
                              mproof_name_within(point->phase ?: "Whole job", page->width));
        fprintf(page->out, SCALING_COLUMNS "\n", mproof_kept_text("%.0f", point->ranks),
                MPROOF_TIME(point->seconds), mproof_rounded(point->speedup).text,
                mproof_percent(point->efficiency).text,
                mproof_percent(point->computation_scaling).text,
                mproof_percent(point->balance.parallel_efficiency).text,
                mproof_percent(point->balance.load_balance).text,
                mproof_percent(point->balance.communication_efficiency).text,
                mproof_percent(point->balance.serialisation_efficiency).text,
                mproof_percent(point->balance.transfer_efficiency).text);
    }
    mproof_print_rest(page, page->most_rows, count);
}

static void print_verdicts(const struct mproof_page *page,
                           const struct mproof_comparison *comparison)
{
    mproof_print_paragraph(page, "", 0, comparison->scaling.verdict);
    /* The series speaks for its runs. */
    for (size_t i = MAX(comparison->scaling.runs, 1); i < comparison->runs.count; i++)
        mproof_print_paragraph(page, "", 0, comparison->runs.rows[i].verdict);
    fputc('\n', page->out);
}

void mproof_print_comparison(const struct mproof_page *page,
                             const struct mproof_comparison *comparison)
{
    int label_width = 0;
    for (size_t i = 0; i < comparison->runs.count; i++)
        label_width = MAX(label_width, mproof_text_width(comparison->runs.rows[i].label));
    label_width = MIN(label_width, page->width - COLUMNS_WIDTH - 2);
    print_verdicts(page, comparison);
    print_runs(page, comparison);
    if (comparison->scaling.kind)
        print_scaling(page, &comparison->scaling);
    fprintf(page->out, "\n  %*s" COLUMNS "\n", label_width, "", "time", "GFLOP/s", "FLOP/B", "roof",
            "bound", "balance", "speed-up");

    size_t count = 0;
    struct block *blocks = find_blocks(comparison, &count);
    bool *chosen = MPROOF_LARGEST(blocks, count, weight, page->most_rows);
    for (size_t i = 0; i < count; i++) {
        if (!chosen[i])
            continue;
        const char *name =
            mproof_name_within(i ? blocks[i].changes->phase : "Whole job", page->width);
        mproof_print_line(page, "", name);
        for (size_t j = 0; j < blocks[i].count; j++)
            print_change(page, label_width, comparison->scaling.kind, &blocks[i].changes[j]);
    }
    mproof_print_rest(page, page->most_rows, count);
    print_code(page, comparison, "Libraries", &comparison->libraries);
    print_code(page, comparison, "Functions", &comparison->functions);
    mproof_print_list(page, "Notes", comparison->notes.rows, comparison->notes.count);
}
