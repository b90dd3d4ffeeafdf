/* The head and the foot of what mproof merge prints. */
#include <stdlib.h>
#include <string.h>

#include "viz_export/text/print.h"

enum {
    LABEL_WIDTH = 10
};

void mproof_print_summary(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    static const struct {
        const char *label;
        enum mproof_statement statement;
    } lines[] = {
        {"Run", MPROOF_SAYS_RUN},
        {"Speed", MPROOF_SAYS_SPEED},
        {"", MPROOF_SAYS_LIMITER},
        {"Memory", MPROOF_SAYS_MEMORY},
        {"Parallel", MPROOF_SAYS_EFFICIENCY},
        {"", MPROOF_SAYS_IMBALANCE},
        {"", MPROOF_SAYS_NODE_BALANCE},
        {"", MPROOF_SAYS_PHASE_BALANCE},
        {"", MPROOF_SAYS_THREAD_BALANCE},
        {"Sources", MPROOF_SAYS_SOURCES},
        {"", MPROOF_SAYS_SLOWDOWN},
        {"", MPROOF_SAYS_OVERHEAD},
    };
    const char *command = analysis->job.command ?: analysis->job.program;
    if (command)
        mproof_print_line(page, "Program   ", command);
    for (size_t i = 0; i < sizeof(lines) / sizeof(*lines); i++) {
        char *text = mproof_summary_says(analysis, lines[i].statement);
        if (text)
            mproof_print_paragraph(page, lines[i].label, LABEL_WIDTH, "%s", text);
        free(text);
    }
}

void mproof_print_findings(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    if (analysis->advice.count)
        fputs("\nAdvice\n", page->out);
    for (size_t i = 0; i < analysis->advice.count; i++) {
        const struct mproof_advice *advice = &analysis->advice.rows[i];
        char number[32];
        snprintf(number, sizeof(number), "  %zu.", i + 1);
        mproof_print_paragraph(page, number, 5, "%s: %s at stake (%s)", advice->title,
                               MPROOF_TIME(advice->seconds),
                               mproof_percent(advice->time_share).text);
        bool repeated = false;
        for (size_t j = 0; j < i; j++)
            repeated |= !strcmp(analysis->advice.rows[j].remedy, advice->remedy);
        mproof_print_paragraph(page, "", 5, "%s %s", advice->evidence,
                               repeated ? "" : advice->remedy);
    }
    mproof_print_list(page, "Warnings", analysis->warnings.rows, analysis->warnings.count);
}
