/* What mproof compare prints: for the job and each phase, a line for each run. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/names.h"
#include "viz_export/scene/order.h"
#include "viz_export/text/print.h"

#define COLUMNS " %8s %8s %7s %5s %-8s %7s %8s"

enum {
    COLUMNS_WIDTH = 58
};

/* The changes of the job or of one phase. */
struct block {
    const struct mproof_change *changes;
    size_t count;
    double weight; /* the job and regressions are always shown */
};

static void print_change(const struct mproof_page *page, int label_width,
                         const struct mproof_change *change)
{
    const struct mproof_dot *dot = &change->dot;
    fputs("  ", page->out);
    mproof_text_fit(page->out, change->run, label_width);
    fprintf(page->out, COLUMNS "\n", mproof_marked_time(dot).text, mproof_marked_gflops(dot).text,
            mproof_marked_intensity(dot).text, mproof_percent(dot->roof_share).text,
            mproof_bound_word(dot), mproof_percent(change->load_balance).text,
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
    if (change->scaling)
        mproof_print_paragraph(page, "", 6,
                               mproof_kept_text("%s scaling efficiency %s", change->scaling,
                                                mproof_percent(change->scaling_efficiency).text));
}

static struct block *find_blocks(const struct mproof_comparison *comparison, size_t *count)
{
    struct block *blocks = mproof_kept_array(comparison->changes.count, struct block);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct mproof_change *change = &comparison->changes.rows[i];
        const char *previous = i ? change[-1].phase : NULL;
        if (!i || (change->phase && (!previous || strcmp(change->phase, previous) != 0)))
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

void mproof_print_comparison(const struct mproof_page *page,
                             const struct mproof_comparison *comparison)
{
    int label_width = 0;
    for (size_t i = 0; i < comparison->runs.count; i++)
        label_width = MAX(label_width, mproof_text_width(comparison->runs.rows[i].label));
    label_width = MIN(label_width, page->width - COLUMNS_WIDTH - 2);
    print_runs(page, comparison);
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
            print_change(page, label_width, &blocks[i].changes[j]);
    }
    mproof_print_rest(page, page->most_rows, count);
    mproof_print_list(page, "Notes", comparison->notes.rows, comparison->notes.count);
}
