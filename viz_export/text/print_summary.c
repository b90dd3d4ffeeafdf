/* What mproof merge prints: a summary, charts, tables and findings. */
#include <string.h>

#include "viz_export/devices.h"
#include "viz_export/text/print.h"

enum {
    LABEL_WIDTH = 10
};

static void print_summary(const struct mproof_page *page, const struct mproof_analysis *analysis,
                          const struct mproof_summary *says)
{
    const char *command = analysis->job.command ?: analysis->job.program;
    if (command)
        mproof_print_line(page, "Program   ", command);
    mproof_print_paragraph(page, "Run", LABEL_WIDTH, says->run);
    mproof_print_paragraph(page, "Headline", LABEL_WIDTH, says->headline);
    mproof_print_paragraph(page, "Time", LABEL_WIDTH, says->time);
    struct mproof_device_summary device = mproof_summarise_devices(analysis);
    mproof_print_paragraph(page, "Device", LABEL_WIDTH, device.use);
    mproof_print_paragraph(page, "", LABEL_WIDTH, device.not_counted);
    mproof_print_paragraph(page, "Speed", LABEL_WIDTH, says->speed);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->masks);
    mproof_print_paragraph(page, "", LABEL_WIDTH,
                           says->limiter ? mproof_kept_text("%s; %s", says->roof, says->limiter)
                                         : says->roof);
    mproof_print_paragraph(page, "Memory", LABEL_WIDTH, says->memory);
    mproof_print_paragraph(page, says->memory ? "" : "Memory", LABEL_WIDTH, says->footprint);
    mproof_print_paragraph(page, "I/O", LABEL_WIDTH, says->io);
    mproof_print_paragraph(page, "Energy", LABEL_WIDTH, says->energy);
    mproof_print_paragraph(page, "Threads", LABEL_WIDTH, says->threads);
    mproof_print_paragraph(page, "Parallel", LABEL_WIDTH, says->efficiency);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->communication);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->imbalance);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->awaited);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->node_balance);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->phase_balance);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->thread_balance);
    mproof_print_paragraph(page, "Sources", LABEL_WIDTH, says->sources);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->slowdown);
    mproof_print_paragraph(page, "", LABEL_WIDTH, says->overhead);
}

/* Advice and warnings come last, where they stay on the screen. */
static void print_findings(const struct mproof_page *page, const struct mproof_analysis *analysis,
                           const struct mproof_summary *says)
{
    fputs("\nAdvice\n", page->out);
    mproof_print_paragraph(page, "", 2, says->no_advice);
    for (size_t i = 0; i < analysis->advice.count; i++) {
        const struct mproof_advice *advice = &analysis->advice.rows[i];
        mproof_print_paragraph(page, mproof_kept_text("  %zu.", i + 1), 5,
                               isnan(advice->seconds)
                                   ? advice->title
                                   : mproof_kept_text("%s: %s at stake (%s)", advice->title,
                                                      MPROOF_TIME(advice->seconds),
                                                      mproof_percent(advice->time_share).text));
        bool repeated = false;
        for (size_t j = 0; j < i; j++)
            repeated |= !strcmp(analysis->advice.rows[j].remedy, advice->remedy);
        mproof_print_paragraph(
            page, "", 5,
            mproof_kept_text("%s %s", advice->evidence, repeated ? "" : advice->remedy));
    }
    mproof_print_list(page, "Warnings", analysis->warnings.rows, analysis->warnings.count);
}

void mproof_print_analysis(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    struct mproof_summary says = mproof_summarise(analysis);
    print_summary(page, analysis, &says);
    mproof_terminal_charts(page->out, analysis);
    mproof_print_tables(page, analysis);
    mproof_print_time_split(page, analysis);
    print_findings(page, analysis, &says);
}
