/* The call tree as a flame graph of nested boxes, and the time in each library. */
#include <string.h>

#include "common/names.h"
#include "common/text.h"
#include "viz_export/draw/labels.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/page/table.h"

enum {
    COLOURED_LIBRARIES = 4, /* the longest; style.css has a class for each */
    MOST_DEPTH = 200,       /* browsers flatten elements that nest much deeper */
    NAME_PIXELS = 1200,
};

static const char *colour_class(const struct mproof_analysis *analysis, const char *library)
{
    for (size_t i = 0; library && i < analysis->libraries.count && i < COLOURED_LIBRARIES; i++)
        if (!strcmp(library, analysis->libraries.rows[i].dot.name))
            return mproof_kept_text("library%zu", i);
    return "other";
}

static const char *describe(const struct mproof_tree_node *node, const char *name)
{
    const char *text = mproof_kept_text(
        "%s%s%s\n~%s in all, %s of the run\n~%s in itself", name, node->library ? "\nin " : "",
        node->library ?: "", MPROOF_TIME(node->total_seconds),
        mproof_percent(node->total_share).text, MPROOF_TIME(node->self_seconds));
    if (node->thread_seconds > 0)
        text = mproof_kept_text("%s\n~%s more on other threads", text,
                                MPROOF_TIME(node->thread_seconds));
    if (node->ranks > 1 && isfinite(node->load_balance))
        text = mproof_kept_text("%s\nbalance %s; rank %.0f takes longest, ~%s", text,
                                mproof_percent(node->load_balance).text, node->slowest_rank,
                                MPROOF_TIME(node->longest_seconds));
    return text;
}

/* Writes a row and the rows of all that it calls, which follow it. Returns the row after those. */
static size_t write_frame(FILE *out, const struct mproof_analysis *analysis, size_t row,
                          double caller_seconds)
{
    const struct mproof_tree_node *rows = analysis->call_tree.rows, *node = &rows[row];
    const char *name = mproof_label_fit(node->dot.name, MPROOF_SMALL_FONT, NAME_PIXELS);
    fprintf(out, "<div class=frame style=width:%.3f%%><span class=%s role=img",
            100 * fmin(fmax(mproof_ratio(node->total_seconds, caller_seconds), 0), 1),
            node->is_mpi ? "mpi" : colour_class(analysis, node->library));
    mproof_markup_lines(out, " aria-label=\"", describe(node, name), "\">");
    mproof_markup(out, "%s</span>", mproof_keep(mproof_name_brief(name)));
    for (row++; row < analysis->call_tree.count && rows[row].depth > node->depth;)
        row = node->depth < MOST_DEPTH ? write_frame(out, analysis, row, node->total_seconds)
                                       : row + 1;
    fputs("</div>", out);
    return row;
}

static void write_flame_graph(FILE *out, const struct mproof_analysis *analysis)
{
    double seconds = 0;
    for (size_t i = 0; i < analysis->call_tree.count; i++)
        if (analysis->call_tree.rows[i].depth == 0)
            seconds += analysis->call_tree.rows[i].total_seconds;
    fputs(
        "<figure id=call-tree class=card><figcaption><h3>Call tree</h3><p class=how>Each routine "
        "lies under its caller, as wide as the mean rank's sampled time in it. Click one to widen "
        "it, and the top one to go back.</p></figcaption>\n"
        "<div class=\"chart flames\" role=group aria-label=\"Call tree\" tabindex=0>",
        out);
    for (size_t row = 0; row < analysis->call_tree.count;)
        row = write_frame(out, analysis, row, seconds);
    fputs("</div>\n<div class=legend>", out);
    for (size_t i = 0; i < analysis->libraries.count && i < COLOURED_LIBRARIES; i++) {
        const char *name = analysis->libraries.rows[i].dot.name;
        if (strcmp(name, "MPI") != 0 && analysis->libraries.rows[i].dot.seconds > 0)
            mproof_markup(out, "<span><i class=%s></i>%s</span>", colour_class(analysis, name),
                          name);
    }
    fputs("<span><i class=mpi></i>MPI calls</span><span><i "
          "class=other></i>other</span></div></figure>\n",
          out);
}

#define LIBRARY(member) offsetof(struct mproof_library, member)

static const struct mproof_page_column library_columns[] = {
    {"Library", NULL, "The program itself, or a shared library.", MPROOF_AS_NAME,
     .offset = LIBRARY(dot.name)},
    {"Self", "mean rank", "Sampled time in its own instructions.", MPROOF_AS_OWN_SECONDS,
     .offset = LIBRARY(dot)},
    {"Self", "of the run", "That time over the job's.", MPROOF_AS_METER,
     .offset = LIBRARY(dot.time_share)},
    MPROOF_RATE_COLUMNS("sum of ranks", LIBRARY(dot)),
    {"File", NULL, "From where it was loaded.", .offset = LIBRARY(path)},
    {0},
};

void mproof_page_call_tree(FILE *out, const struct mproof_analysis *analysis)
{
    if (analysis->call_tree.count)
        write_flame_graph(out, analysis);
    mproof_page_table(out, &(struct mproof_page_table){"libraries", "Libraries", library_columns,
                                                       MPROOF_ROWS_OF(analysis->libraries)});
}
