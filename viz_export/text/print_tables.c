/* The tables that mproof merge prints. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/names.h"
#include "merge/arithmetic.h"
#include "viz_export/scene/order.h"
#include "viz_export/text/print.h"

#define TIME_COLUMNS " %8s %5s"
#define ROOFLINE_COLUMNS " %7s %7s%s %7s %5s %-8s"
#define LAST_COLUMN " %7s\n"
#define SPREAD_COLUMNS " %7s %7s %7s %7s %7s %6s %7s %5s\n"
#define MPI_COLUMNS " %8s %5s %8s %9s %9s\n"

enum {
    TIME_AND_LAST_WIDTH = 23,
    ROOFLINE_WIDTH = 39,
    ERROR_WIDTH = 7,
    SPREAD_COLUMNS_WIDTH = 61,
    MPI_COLUMNS_WIDTH = 44,
    DEEPEST_INDENT = 8,
};

#define LEAST_GAIN 0.02     /* of the job's time, for a row of imbalance */
#define LEAST_HOT_SHARE 0.1 /* of a phase, for a function that is named under it */
#define LEAST_SHARE 0.005   /* of the time, for a row that the user did not name */

struct layout {
    struct mproof_page page;
    bool has_counts; /* else the roofline's columns give their room to the names */
    bool has_errors; /* of the intensities */
    int name_width;
    double ranks;
};

void mproof_print_name(const struct mproof_page *page, int indent, const char *name, int width)
{
    char margin[64];
    snprintf(margin, sizeof(margin), "%*s", indent, "");
    name = mproof_name_within(name, page->most_rows == SIZE_MAX ? INT_MAX : width - indent);
    if (indent + mproof_text_width(name) > width) {
        if (page->most_rows == SIZE_MAX) /* a gap could hide what tells two templates apart */
            fprintf(page->out, "%s%s\n", margin, name);
        else
            mproof_print_line(page, margin, name);
        name = "";
    }
    fputs(margin, page->out);
    mproof_text_fit(page->out, name, width - indent);
}

static struct mproof_figure error_cell(const struct layout *layout, const char *text)
{
    struct mproof_figure cell = {""};
    if (layout->has_errors)
        snprintf(cell.text, sizeof(cell.text), " %*.30s", ERROR_WIDTH - 1, text);
    return cell;
}

static void print_heading(const struct layout *layout, const char *title, const char *last)
{
    FILE *out = layout->page.out;
    fprintf(out, "\n%-*s" TIME_COLUMNS, layout->name_width, title, "time", "share");
    if (layout->has_counts)
        fprintf(out, ROOFLINE_COLUMNS, "GFLOP/s", "FLOP/B", error_cell(layout, "+-").text, "GB/s",
                "roof", "nearest");
    fprintf(out, LAST_COLUMN, last);
}

static void print_row(const struct layout *layout, int depth, const char *name,
                      const struct mproof_dot *dot, double last_share)
{
    FILE *out = layout->page.out;
    const struct mproof_level_traffic *dram = &dot->at[MPROOF_LEVEL_DRAM];
    mproof_print_name(&layout->page, 2 + MIN(2 * depth, DEEPEST_INDENT), name, layout->name_width);
    fprintf(out, TIME_COLUMNS, mproof_marked_time(dot).text, mproof_percent(dot->time_share).text);
    if (layout->has_counts)
        fprintf(out, ROOFLINE_COLUMNS, mproof_marked_gflops(dot).text,
                mproof_marked_intensity(dot).text,
                error_cell(layout, mproof_percent(mproof_intensity_uncertainty(dot)).text).text,
                mproof_marked(mproof_rounded(dram->gbytes_per_s),
                              dot->dram_estimated || dot->rate_estimated)
                    .text,
                mproof_percent(dot->roof_share).text, mproof_bound_word(dot));
    fprintf(out, LAST_COLUMN, mproof_percent(last_share).text);
}

static bool matters(const struct mproof_page *page, double time_share)
{
    return page->most_rows == SIZE_MAX || !(time_share < LEAST_SHARE);
}

static void print_job_and_nodes(const struct layout *layout, const struct mproof_analysis *analysis)
{
    const struct mproof_page *page = &layout->page;
    const struct mproof_node_summary *nodes = analysis->nodes.rows;
    size_t count = analysis->nodes.count;
    bool mixed = analysis->types.count > 1;
    bool *chosen = MPROOF_LARGEST(nodes, count, balance.useful_seconds.max, page->most_rows);
    struct mproof_buckets of_type =
        MPROOF_BUCKETS_BY(analysis->profile->nodes, type, analysis->types.count);

    print_heading(layout, count > page->most_rows ? "Busiest nodes" : "Nodes", "balance");
    print_row(layout, 0, "whole job", &analysis->job.dot, analysis->job.balance.load_balance);
    for (size_t row = 0; row < analysis->types.count; row++) {
        const struct mproof_type *type = &analysis->types.rows[row];
        if (mixed)
            print_row(layout, 1, type->dot.name, &type->dot, type->balance.load_balance);
        for (size_t i = of_type.starts[row]; i < of_type.starts[row + 1]; i++) {
            const struct mproof_node_summary *node = &nodes[of_type.items[i]];
            if (chosen[of_type.items[i]])
                print_row(layout, 1 + mixed, node->dot.name, &node->dot,
                          node->balance.load_balance);
        }
    }
    mproof_print_rest(page, page->most_rows, count);
}

static void print_ranks(const struct layout *layout, const struct mproof_analysis *analysis)
{
    print_heading(layout, "Ranks", "in MPI");
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const struct mproof_rank *rank = &analysis->ranks.rows[i];
        print_row(layout, 0, rank->dot.name, &rank->dot,
                  mproof_ratio(rank->mpi_seconds, rank->dot.seconds));
    }
}

/* Nothing for a phase that is all its own routine's time. */
static void print_hot_functions(const struct layout *layout, const struct mproof_phase *phase)
{
    const struct mproof_phase_function *rows = phase->functions.rows;
    const char *list = NULL;
    if (!phase->functions.count || (rows->name == rows->library && phase->functions.count == 1) ||
        phase->dot.time_share < LEAST_HOT_SHARE / 2 ||
        (rows->phase_share > 1 - LEAST_HOT_SHARE &&
         !strncmp(rows->name, phase->dot.name, strlen(rows->name))))
        return;
    for (size_t i = 0; i < phase->functions.count && (!i || rows[i].phase_share >= LEAST_HOT_SHARE);
         i++) {
        const char *longer =
            mproof_kept_text("%s%s%s %s", list ?: "", list ? ", " : "",
                             mproof_name_within(rows[i].name, layout->page.width / 3),
                             mproof_percent(rows[i].phase_share).text);
        if (list && mproof_text_width(longer) > layout->page.width - DEEPEST_INDENT)
            break;
        list = longer;
    }
    mproof_print_line(&layout->page, "      ", list);
}

static void print_phases(const struct layout *layout, const char *title,
                         const struct mproof_phase *phases, size_t count)
{
    if (!count)
        return;
    bool *chosen = MPROOF_LARGEST(phases, count, dot.time_share, layout->page.most_rows);
    size_t shown = 0;
    double outermost_share = 0;
    print_heading(layout, title, "balance");
    for (size_t i = 0; i < count; i++) {
        if (!chosen[i] ||
            (i && phases[i].automatic && !matters(&layout->page, phases[i].dot.time_share)))
            continue;
        const char *name = phases[i].dot.name;
        if (phases[i].balance.ranks < layout->ranks)
            name = mproof_kept_text("%s (%.0f of %.0f ranks)", name, phases[i].balance.ranks,
                                    layout->ranks);
        print_row(layout, (int)phases[i].depth, name, &phases[i].dot,
                  phases[i].balance.load_balance);
        print_hot_functions(layout, &phases[i]);
        shown++;
        outermost_share += phases[i].depth || phases[i].is_routine ? 0 : phases[i].dot.time_share;
    }
    mproof_print_rest(&layout->page, shown, count);
    if (outermost_share > 1.05)
        fputs("  (shares overlap: each is that of the rank that was longest in the phase)\n",
              layout->page.out);
}

static void print_code(const struct layout *layout, const char *title,
                       const struct mproof_code *code, size_t count)
{
    struct layout own = *layout;
    for (size_t i = 0; i < MIN(count, layout->page.most_rows); i++) {
        double error = mproof_intensity_uncertainty(&code[i].dot);
        own.has_errors |= layout->has_counts && isfinite(error) && mproof_error_matters(error);
    }
    own.name_width -= own.has_errors * ERROR_WIDTH;
    size_t shown = 0;
    for (size_t i = 0; i < count && shown < layout->page.most_rows; i++) {
        if (!matters(&layout->page, code[i].dot.time_share))
            continue;
        if (!shown++)
            print_heading(&own, title, "vector");
        /* The program's own functions need no library beside them. */
        const char *name = code[i].dot.name, *library = code[i].object;
        if (library && !code[i].depth && strstr(library, ".so") && !strstr(name, library))
            name = mproof_kept_text("%s [%s]", name, mproof_library_within(library, INT_MAX));
        print_row(&own, 0, name, &code[i].dot, code[i].dot.vector_share);
    }
    if (shown)
        mproof_print_rest(&layout->page, shown, count);
}

static void print_libraries(const struct layout *layout, const struct mproof_analysis *analysis)
{
    const struct mproof_library *rows = analysis->libraries.rows;
    size_t shown = 0;
    for (; shown < MIN(analysis->libraries.count, layout->page.most_rows) &&
           matters(&layout->page, rows[shown].dot.time_share);
         shown++) {
        if (!shown)
            print_heading(layout, "Libraries", "vector");
        print_row(layout, 0, rows[shown].dot.name, &rows[shown].dot, rows[shown].dot.vector_share);
    }
    if (shown)
        mproof_print_rest(&layout->page, shown, analysis->libraries.count);
}

static void print_points(const struct layout *layout, const struct mproof_analysis *analysis)
{
    if (analysis->points.count)
        print_heading(layout, "Outside points", "vector");
    for (size_t i = 0; i < analysis->points.count; i++)
        print_row(layout, 0, analysis->points.rows[i].name, &analysis->points.rows[i], NAN);
}

static void print_spread(const struct mproof_page *page, const char *name,
                         const struct mproof_balance *balance)
{
    const struct mproof_spread *useful = &balance->useful_seconds;
    const char *rank = mproof_kept_text("%u", (unsigned)useful->max_rank);
    mproof_print_name(page, 2, name, page->width - SPREAD_COLUMNS_WIDTH);
    fprintf(page->out, SPREAD_COLUMNS, MPROOF_TIME(useful->min), MPROOF_TIME(useful->median),
            MPROOF_TIME(useful->mean), MPROOF_TIME(useful->max), MPROOF_TIME(useful->deviation),
            rank, MPROOF_TIME(balance->gain_seconds), balance->cause ? balance->cause : "-");
}

static void print_imbalances(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    const struct mproof_job *job = &analysis->job;
    const struct mproof_phase *phases = analysis->phases.rows;
    double least_gain = page->most_rows == SIZE_MAX ? 0 : LEAST_GAIN * job->dot.seconds;
    if (job->balance.ranks < 2 || !(job->phase_gain_seconds >= least_gain))
        return;
    fprintf(page->out, "\n%-*s" SPREAD_COLUMNS, page->width - SPREAD_COLUMNS_WIDTH,
            "Time outside MPI", "min", "median", "mean", "max", "dev", "rank", "to gain", "cause");
    print_spread(page, "whole job", &job->balance);
    bool *chosen =
        MPROOF_LARGEST(phases, analysis->phases.count, balance.gain_seconds, page->most_rows);
    for (size_t i = 0; i < analysis->phases.count; i++)
        if (chosen[i] && phases[i].balance.gain_seconds >= least_gain)
            print_spread(page, phases[i].dot.name, &phases[i].balance);
}

static void print_calls(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    double ranks = analysis->job.balance.ranks;
    int name_width = page->width - MPI_COLUMNS_WIDTH;
    size_t shown = 0;
    if (!analysis->sites.count)
        return;
    fprintf(page->out, "\n%-*s" MPI_COLUMNS, name_width, "MPI calls of the mean rank", "time",
            "share", "waiting", "calls", "bytes");
    for (; shown < MIN(analysis->sites.count, page->most_rows); shown++) {
        const struct mproof_call_summary *call = &analysis->sites.rows[shown];
        if (shown && !matters(page, call->time_share))
            break;
        mproof_print_name(page, 2, call->label, name_width);
        fprintf(page->out, MPI_COLUMNS, MPROOF_TIME(call->seconds / ranks),
                mproof_percent(call->time_share).text,
                mproof_percent(mproof_ratio(call->wait_seconds, call->seconds)).text,
                mproof_scaled(call->calls / ranks, "").text,
                mproof_scaled(call->bytes / ranks, "B").text);
    }
    mproof_print_rest(page, shown, analysis->sites.count);
}

static bool has_counts(const struct mproof_analysis *analysis)
{
    bool counted = analysis->points.count;
    for (size_t i = 0; i < analysis->nodes.count; i++)
        counted |=
            analysis->nodes.rows[i].dot.flops_source || analysis->nodes.rows[i].dot.dram_source;
    return counted;
}

void mproof_print_tables(const struct mproof_page *page, const struct mproof_analysis *analysis)
{
    struct layout layout = {
        .page = *page, .has_counts = has_counts(analysis), .ranks = analysis->job.balance.ranks};
    layout.name_width = page->width - TIME_AND_LAST_WIDTH - layout.has_counts * ROOFLINE_WIDTH;
    const struct mproof_phase *phases = analysis->phases.rows;
    size_t marked = analysis->phases.count;
    while (marked && phases[marked - 1].automatic)
        marked--;
    print_job_and_nodes(&layout, analysis);
    if (page->most_rows == SIZE_MAX)
        print_ranks(&layout, analysis);
    print_phases(&layout, "Phases", phases, marked);
    print_phases(&layout, "Automatic phases", phases + marked, analysis->phases.count - marked);
    mproof_print_call_tree(page, analysis);
    print_libraries(&layout, analysis);
    print_code(&layout, "Functions", analysis->functions.rows, analysis->functions.count);
    print_code(&layout, "Loops", analysis->loops.rows, analysis->loops.count);
    mproof_print_dependences(page, analysis);
    mproof_print_kernels(page, analysis);
    print_points(&layout, analysis);
    print_imbalances(page, analysis);
    print_calls(page, analysis);
}
