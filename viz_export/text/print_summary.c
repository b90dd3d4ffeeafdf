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
    struct mproof_device_summary device = mproof_summarise_devices(analysis);
    const struct {
        const char *label, *text;
    } lines[] = {
        {"Run", says->run},
        {"Headline", says->headline},
        {"Time", says->time},
        {"Device", device.use},
        {"", device.not_counted},
        {"Speed", says->speed},
        {"", says->masks},
        {"", says->limiter ? mproof_kept_text("%s; %s", says->roof, says->limiter) : says->roof},
        {"Memory", says->memory},
        {says->memory ? "" : "Memory", says->footprint},
        {"I/O", says->io},
        {"Energy", says->energy},
        {"Threads", says->threads},
        {"Parallel", says->efficiency},
        {"", says->communication},
        {"", says->imbalance},
        {"", says->awaited},
        {"", says->node_balance},
        {"", says->phase_balance},
        {"", says->thread_balance},
        {"Sources", says->sources},
        {"", says->slowdown},
        {"", says->overhead},
    };
    for (size_t i = 0; i < sizeof(lines) / sizeof(*lines); i++)
        mproof_print_paragraph(page, lines[i].label, LABEL_WIDTH, lines[i].text);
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
