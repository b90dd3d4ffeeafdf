/* Runs, or the node types of one run, side by side on the page. */
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/page/table.h"

enum {
    MOST_VERDICTS = 4 /* the table has the other runs */
};

#define CHANGE(member) offsetof(struct mproof_change, member)

static void write_name(FILE *out, const void *row)
{
    mproof_page_name(out, ((const struct mproof_change *)row)->phase ?: "whole job");
}

static const struct mproof_page_column columns[] = {
    {"Phase", NULL, "Phases are matched by name.", .write = write_name},
    {"Run", NULL, "A profile, or a node type of a mixed job.", .offset = CHANGE(run)},
    {"Time", "longest rank", "Elapsed time; for node types, the time outside MPI.",
     MPROOF_AS_OWN_SECONDS, .offset = CHANGE(dot)},
    {"Speed-up", NULL, "The first run's time over this one's.", MPROOF_AS_NUMBER,
     .offset = CHANGE(speedup)},
    MPROOF_RATE_COLUMNS("sum of ranks", CHANGE(dot)),
    {"Why", NULL, "What accounts for a clear difference.", MPROOF_AS_WORDS,
     .offset = CHANGE(explanation)},
    {0},
};

static const struct mproof_page_column code_columns[] = {
    {"Name", NULL, "Code is matched by name.", MPROOF_AS_NAME, .offset = CHANGE(dot.name)},
    {"Run", NULL, "A profile, or a node type of a mixed job.", .offset = CHANGE(run)},
    {"Self", "mean thread", "Sampled time in its own instructions.", MPROOF_AS_OWN_SECONDS,
     .offset = CHANGE(dot)},
    {"Added", NULL, "That time less the first run's.", MPROOF_AS_SECONDS,
     .offset = CHANGE(added_seconds)},
    {"Speed-up", NULL, "The first run's time over this one's.", MPROOF_AS_NUMBER,
     .offset = CHANGE(speedup)},
    MPROOF_RATE_COLUMNS("sum of threads", CHANGE(dot)),
    {"Why", NULL, "What accounts for a clear difference.", MPROOF_AS_WORDS,
     .offset = CHANGE(explanation)},
    {0},
};

void mproof_page_verdicts(FILE *out, const struct mproof_comparison *comparison)
{
    fputs("<section id=verdict class=card><h2>Which is faster</h2>", out);
    for (size_t i = 1; i < comparison->runs.count; i++)
        if (comparison->runs.rows[i].verdict && i <= MOST_VERDICTS)
            mproof_markup(out, "<p class=headline>%s</p>", comparison->runs.rows[i].verdict);
    if (comparison->scaling.verdict)
        mproof_markup(out, "<p class=headline>%s</p>", comparison->scaling.verdict);
    fputs("<p class=how>See them <a href=#comparison>side by side</a>.", out);
    if (!comparison->one_job)
        mproof_markup(out, " The rest of this page describes %s.", comparison->runs.rows[0].label);
    fputs("</p></section>\n", out);
}

void mproof_page_comparison(FILE *out, const struct mproof_comparison *comparison)
{
    mproof_markup(out, "<section id=comparison><h2>Side by side</h2><p>Speed-ups are over %s.",
                  comparison->runs.rows[0].label);
    for (size_t i = 0; i < comparison->notes.count; i++)
        mproof_markup(out, " %s", comparison->notes.rows[i]);
    fputs("</p>\n", out);
    if (comparison->scaling.kind)
        mproof_page_scaling_chart(out, comparison);
    mproof_page_table(out, &(struct mproof_page_table){"changes", "Job and phases", columns,
                                                       MPROOF_ROWS_OF(comparison->changes)});
    mproof_page_table(out, &(struct mproof_page_table){"function-changes", "Changes by function",
                                                       code_columns,
                                                       MPROOF_ROWS_OF(comparison->functions),
                                                       .note = "The largest comes first."});
    mproof_page_table(out, &(struct mproof_page_table){"library-changes", "Changes by library",
                                                       code_columns,
                                                       MPROOF_ROWS_OF(comparison->libraries)});
    fputs("</section>\n", out);
}
