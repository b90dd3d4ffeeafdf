/* The tables that mproof merge prints. All but that of MPI calls share their first columns. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "merge/print.h"
#include "merge/statistics.h"

#define DOT_COLUMNS " %8s %5s %8s %7s %7s %5s %-8s"
#define LAST_COLUMN " %7s"
#define MPI_COLUMNS " %8s %5s %8s %9s %9s\n"

enum {
    DOT_COLUMNS_WIDTH = 63,
    MPI_COLUMNS_WIDTH = 44,
    DEEPEST_INDENT = 8,
};

#define LEAST_SHARE 0.005 /* of the time, for a row of code or of a call site */

static void print_name(const struct mproof_page *page, int indent, const char *name, int others)
{
    fprintf(page->out, "%*s", indent, "");
    mproof_text_fit(page->out, name, page->width - others - indent);
}

static void print_heading(const struct mproof_page *page, const char *title, const char *last)
{
    fputc('\n', page->out);
    print_name(page, 0, title, DOT_COLUMNS_WIDTH);
    fprintf(page->out, DOT_COLUMNS LAST_COLUMN "\n", "time", "share", "GFLOP/s", "FLOP/B", "GB/s",
            "roof", "bound", last);
}

static void print_dot(const struct mproof_page *page, int depth, const struct mproof_dot *dot,
                      double last_share)
{
    const struct mproof_traffic *dram = &dot->at[MPROOF_LEVEL_DRAM];
    print_name(page, 2 + MIN(2 * depth, DEEPEST_INDENT), dot->name, DOT_COLUMNS_WIDTH);
    fprintf(page->out, DOT_COLUMNS LAST_COLUMN "\n",
            mproof_marked(mproof_scaled(dot->seconds, "s"), dot->time_estimated).text,
            mproof_percent(dot->time_share).text,
            mproof_marked(mproof_rounded(dot->gflops), dot->time_estimated).text,
            mproof_marked(mproof_rounded(dram->intensity), dot->dram_estimated).text,
            mproof_marked(mproof_rounded(dram->gbytes_per_s), dot->dram_estimated).text,
            mproof_percent(dot->roof_share).text, mproof_bound_word(dot).text,
            mproof_percent(last_share).text);
}

static void print_types(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    print_heading(page, "Whole job", "balance");
    print_dot(page, 0, &analysis->job.dot, analysis->job.balance.load_balance);
    for (size_t i = 0; analysis->types.count > 1 && i < analysis->types.count; i++) {
        const struct mproof_type *type = &analysis->types.rows[i];
        print_dot(page, 1, &type->dot, type->balance.load_balance);
    }
}

static void print_nodes(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_node *nodes = analysis->nodes.rows;
    size_t count = analysis->nodes.count;
    bool *chosen =
        mproof_choose_rows(page, &nodes->balance.useful_seconds.max, sizeof(*nodes), count);
    print_heading(page, count > page->most_rows ? "Busiest nodes" : "Nodes", "balance");
    for (size_t i = 0; i < count; i++)
        if (chosen[i])
            print_dot(page, 0, &nodes[i].dot, nodes[i].balance.load_balance);
    mproof_print_rest(page, page->most_rows, count);
    free(chosen);
}

static void print_phases(const struct mproof_page *page, const char *title,
                         const struct mproof_phase *phases, size_t count)
{
    if (!count)
        return;
    bool *chosen = mproof_choose_rows(page, &phases->dot.seconds, sizeof(*phases), count);
    print_heading(page, title, "balance");
    for (size_t i = 0; i < count; i++)
        if (chosen[i])
            print_dot(page, (int)phases[i].depth, &phases[i].dot, phases[i].balance.load_balance);
    mproof_print_rest(page, page->most_rows, count);
    free(chosen);
}

/* Unless all rows were asked for, those too short to matter are left out. */
static bool is_shown(const struct mproof_page *page, size_t index, double time_share)
{
    return page->most_rows == SIZE_MAX || (index < page->most_rows && !(time_share < LEAST_SHARE));
}

static void print_code(const struct mproof_page *page, const char *title,
                       const struct mproof_code *code, size_t count)
{
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_shown(page, shown, code[i].dot.time_share))
            continue;
        if (!shown++)
            print_heading(page, title, "vector");
        print_dot(page, 0, &code[i].dot, code[i].dot.vector_share);
    }
    if (shown)
        mproof_print_rest(page, shown, count);
}

static void print_points(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    if (analysis->points.count)
        print_heading(page, "Outside points", "vector");
    for (size_t i = 0; i < analysis->points.count; i++)
        print_dot(page, 0, &analysis->points.rows[i], NAN);
}

static void print_calls(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    double ranks = analysis->job.balance.ranks;
    size_t shown = 0;
    if (!analysis->sites.count)
        return;
    fputc('\n', page->out);
    print_name(page, 0, "MPI calls of the mean rank", MPI_COLUMNS_WIDTH);
    fprintf(page->out, MPI_COLUMNS, "time", "share", "waiting", "calls", "bytes");
    for (; shown < analysis->sites.count; shown++) {
        const struct mproof_call *call = &analysis->sites.rows[shown];
        if (shown && !is_shown(page, shown, call->time_share))
            break;
        char *name = mproof_format("%s%s%s", call->name, call->site ? " in " : "",
                                   call->site ? call->site : "");
        print_name(page, 2, name, MPI_COLUMNS_WIDTH);
        free(name);
        fprintf(page->out, MPI_COLUMNS, mproof_scaled(call->seconds / ranks, "s").text,
                mproof_percent(call->time_share).text,
                mproof_percent(mproof_ratio(call->wait_seconds, call->seconds)).text,
                mproof_scaled(call->calls / ranks, "").text,
                mproof_scaled(call->bytes / ranks, "B").text);
    }
    mproof_print_rest(page, shown, analysis->sites.count);
}

void mproof_print_tables(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_phase *phases = analysis->phases.rows;
    size_t marked = analysis->phases.count;
    while (marked && phases[marked - 1].automatic)
        marked--;
    print_types(page, analysis);
    print_nodes(page, analysis);
    print_phases(page, "Phases", phases, marked);
    print_phases(page, "Automatic phases", phases + marked, analysis->phases.count - marked);
    print_code(page, "Functions", analysis->functions.rows, analysis->functions.count);
    print_code(page, "Loops", analysis->loops.rows, analysis->loops.count);
    print_points(page, analysis);
    print_calls(page, analysis);
}
