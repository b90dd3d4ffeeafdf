/* The findings, each with the way to what it is about. */
#include <string.h>

#include "common/text.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"

/* A list in which a subject may be named. */
struct names {
    const char *table;
    const char *const *first;
    size_t row_bytes, count;
    const struct mproof_code *code; /* its rows, if they have a place in the source */
};

#define NAMES(table, list, member, code)                                                       \
    {                                                                                          \
        table, (list).count ? &(list).rows->member : NULL, sizeof(*(list).rows), (list).count, \
            code                                                                               \
    }

/* A phase and a function can have one name, so the very string that a finding holds counts first.
 */
static void write_links(FILE *out, const struct mproof_export *report, const char *subject)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    const struct names lists[] = {
        NAMES("loops", analysis->loops, dot.name, analysis->loops.rows),
        NAMES("phases", analysis->phases, dot.name, NULL),
        NAMES("functions", analysis->functions, dot.name, analysis->functions.rows),
        NAMES("kernels", analysis->kernels, name, NULL),
        NAMES("routines", analysis->time_routines, name, NULL),
        NAMES("libraries", analysis->libraries, dot.name, NULL),
        NAMES("sites", analysis->sites, label, NULL),
        NAMES("nodes", analysis->nodes, dot.name, NULL),
        NAMES("ranks", analysis->ranks, dot.name, NULL),
    };
    for (int by_text = 0; subject && by_text < 2; by_text++)
        for (const struct names *list = lists; list < lists + sizeof(lists) / sizeof(*lists);
             list++)
            for (size_t row = 0; row < list->count; row++) {
                const char *name =
                    *(const char *const *)((const char *)list->first + row * list->row_bytes);
                if (name != subject && !(by_text && name && !strcmp(name, subject)))
                    continue;
                fprintf(out, "<p class=links data-subject=%s-%zu>", list->table, row);
                if (list->code && list->code[row].file && list->code[row].line > 0 &&
                    !report->with_source)
                    mproof_markup(out, "<small>%s:%s (--source shows the lines)</small>",
                                  list->code[row].file,
                                  mproof_kept_text("%.0f", list->code[row].line));
                fputs("</p>", out);
                return;
            }
}

void mproof_page_findings(FILE *out, const struct mproof_export *report)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    if (analysis->advice.count == 0)
        return;
    fputs("<section id=findings><h2>Findings</h2><ol class=card>\n", out);
    for (size_t i = 0; i < analysis->advice.count; i++) {
        const struct mproof_advice *advice = &analysis->advice.rows[i];
        if (isnan(advice->seconds))
            fputs("<li><p class=stake><b>A risk</b></p>", out);
        else
            mproof_markup(out, "<li><p class=stake><b>~%s</b> %s of the run</p>",
                          MPROOF_TIME(advice->seconds), mproof_percent(advice->time_share).text);
        mproof_markup(out, "<div><h3>%s</h3><p>%s</p><p class=remedy>%s</p>", advice->title,
                      advice->evidence, advice->remedy);
        bool on_slowest_rank =
            advice->subject == analysis->job.dot.name && !strcmp(advice->kind, "imbalance");
        write_links(
            out, report,
            on_slowest_rank
                ? mproof_kept_text("rank %.0f", analysis->job.balance.useful_seconds.max_rank)
                : advice->subject);
        fputs("</div></li>\n", out);
    }
    fputs("</ol></section>\n", out);
}
