/* The columns of the page's tables. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/draw/labels.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/page/table.h"
#include "viz_export/scene/order.h"

#define DOT(member) offsetof(struct mproof_dot, member)
#define PHASE(member) offsetof(struct mproof_phase, member)
#define CODE(member) offsetof(struct mproof_code, member)
#define TYPE(member) offsetof(struct mproof_type, member)
#define NODE(member) offsetof(struct mproof_node_summary, member)
#define CALL(member) offsetof(struct mproof_call_summary, member)
#define CHANGE(member) offsetof(struct mproof_change, member)

// clang-format off
#define ROOFLINE_COLUMNS                                        \
    {"GFLOP/s", MPROOF_AS_GFLOPS, .offset = 0},                 \
    {"FLOP/B", MPROOF_AS_INTENSITY, .offset = 0},               \
    {"Reaches", MPROOF_AS_PERCENT, .offset = DOT(roof_share)},  \
    {"Of roof", .offset = DOT(limit)}
// clang-format on

enum {
    NAME_PIXELS = 340,
    TITLE_PIXELS = 3000, /* bounds the page's size, however long a C++ name is */
};

static void write_name(FILE *out, const void *row, const void *context)
{
    (void)context;
    const struct mproof_dot *dot = row;
    char *title = mproof_label_fit(dot->name, MPROOF_SMALL_FONT, TITLE_PIXELS);
    char *name = mproof_label_fit(dot->name, MPROOF_SMALL_FONT, NAME_PIXELS);
    mproof_markup(out, "<td class=name><button title=\"%s\">%s</button>", title, name);
    free(name);
    free(title);
}

static void write_phase_name(FILE *out, const void *row, const void *context)
{
    const struct mproof_phase *phase = row;
    write_name(out, row, context);
    if (phase->parent)
        mproof_markup(out, "<small>in %s</small>", phase->parent);
}

static void write_code_name(FILE *out, const void *row, const void *context)
{
    const struct mproof_report *report = context;
    write_name(out, row, context);
    if (report->with_source)
        mproof_page_source(out, row, report->source_folder);
}

static void write_mix_words(FILE *out, const struct mproof_dot *dot, const char *vectors)
{
    if (isnan(dot->vector_share))
        fputs("-", out);
    else if (dot->vector_share < 0.005)
        fputs("scalar", out);
    else
        fprintf(out, "%s %s", mproof_percent(dot->vector_share).text, vectors);
    if (dot->fma_share >= 0.005)
        fprintf(out, ", %s FMA", mproof_percent(dot->fma_share).text);
    if (dot->single_share >= 0.005)
        fprintf(out, ", %s single", mproof_percent(dot->single_share).text);
}

static void write_mix(FILE *out, const void *row, const void *context)
{
    (void)context;
    const struct mproof_dot *dot = row;
    mproof_page_cell(out, "words", dot->vector_share);
    write_mix_words(out, dot, "vector");
}

static void write_code_mix(FILE *out, const void *row, const void *context)
{
    (void)context;
    static const char *const widths[MPROOF_WIDTHS] = {NULL, "128-bit", "256-bit", "512-bit"};
    const struct mproof_code *code = row;
    const char *vectors = NULL;
    for (int i = 1; i < MPROOF_WIDTHS; i++)
        if (code->counts[mproof_flops_of_width(MPROOF_DOUBLE, i)] +
                code->counts[mproof_flops_of_width(MPROOF_SINGLE, i)] >
            0.01 * code->dot.vector_share * code->dot.flops)
            vectors = vectors ? "vector" : widths[i];
    mproof_page_cell(out, "words", code->dot.vector_share);
    write_mix_words(out, &code->dot, vectors ?: "vector");
}

static void write_traits(FILE *out, const void *row, const void *context)
{
    (void)context;
    const struct mproof_code *code = row;
    const char *const names[] = {"gathers", "divides", "roots", "conversions"};
    const double counts[] = {code->gathers, code->divides, code->square_roots, code->conversions};
    const char *separator = "";
    fputs("<td class=words>", out);
    for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++)
        if (counts[i] > 0) {
            fprintf(out, "%s<span title=\"%s executed\">%s</span>", separator,
                    mproof_scaled(counts[i], "").text, names[i]);
            separator = ", ";
        }
}

static void write_access(FILE *out, const void *row, const void *context)
{
    (void)context;
    const struct mproof_code *code = row;
    const double shares[] = {code->unit_share, code->strided_share, code->irregular_share};
    mproof_page_cell(out, "words", code->unit_share);
    if (!code->access) {
        fputs("-", out);
        return;
    }
    mproof_markup(out, "<span title=\"sampled: %s unit stride, %s constant stride, %s irregular\">",
                  mproof_percent(shares[0]).text, mproof_percent(shares[1]).text,
                  mproof_percent(shares[2]).text);
    mproof_page_shares(out, shares, 3);
    mproof_markup(out, "%s</span>", code->access);
}

static struct mproof_figure power_of_four(int exponent)
{
    static const char *const units[] = {"B", "KiB", "MiB"};
    struct mproof_figure bytes;
    snprintf(bytes.text, sizeof(bytes.text), "%d %s", 1 << 2 * (exponent % 5), units[exponent / 5]);
    return bytes;
}

/* A histogram of message sizes; the bins are those of the profile. */
static void write_sizes(FILE *out, const void *row, const void *context)
{
    (void)context;
    const struct mproof_call_summary *call = row;
    int usual = 0;
    double calls = 0; /* unknown if any bin is */
    for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++) {
        calls += call->sizes[bin];
        usual = call->sizes[bin] > call->sizes[usual] ? bin : usual;
    }
    mproof_page_cell(out, "words", usual);
    if (!(call->bytes > 0 && calls > 0))
        return;
    fputs("<span class=histogram>", out);
    for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++)
        fprintf(out, "<i style=height:%.0f%%></i>",
                ceil(100 * call->sizes[bin] / call->sizes[usual]));
    fputs("</span>", out);
    if (usual > 0 && usual < MPROOF_SIZE_BINS - 1)
        fprintf(out, "most often %s to %s", power_of_four(usual - 1).text,
                power_of_four(usual).text);
}

static void write_change_name(FILE *out, const void *row, const void *context)
{
    (void)context;
    mproof_markup(out, "<td class=text>%s",
                  ((const struct mproof_change *)row)->phase ?: "whole job");
}

static const struct mproof_page_column phase_columns[] = {
    {"Phase", .write = write_phase_name},
    {"Time", MPROOF_AS_OWN_SECONDS, .offset = PHASE(dot)},
    {"Share", MPROOF_AS_METER, .offset = DOT(time_share)},
    ROOFLINE_COLUMNS,
    {"Instruction mix", .write = write_mix},
    {"Balance", MPROOF_AS_PERCENT, .offset = PHASE(balance.load_balance)},
    {"In MPI", MPROOF_AS_SECONDS, .offset = PHASE(balance.mpi_seconds)},
    {"Calls", MPROOF_AS_COUNT, .offset = PHASE(calls)},
    {0},
};

static const struct mproof_page_column code_columns[] = {
    {"Name", .write = write_code_name},
    {"Self", MPROOF_AS_OWN_SECONDS, .offset = CODE(dot)},
    {"Share", MPROOF_AS_METER, .offset = DOT(time_share)},
    {"Total", MPROOF_AS_PERCENT, .offset = CODE(total_share)},
    ROOFLINE_COLUMNS,
    {"Instruction mix", .write = write_code_mix},
    {"Traits", .write = write_traits},
    {"Access", .write = write_access},
    {0},
};

static const struct mproof_page_column type_columns[] = {
    {"Type", .offset = DOT(name)},
    {"Nodes", MPROOF_AS_COUNT, .offset = TYPE(nodes)},
    {"Cores", MPROOF_AS_COUNT, .offset = TYPE(cores)},
    ROOFLINE_COLUMNS,
    {"Mean outside MPI", MPROOF_AS_SECONDS, .offset = TYPE(balance.useful_seconds.mean)},
    {"Balance", MPROOF_AS_PERCENT, .offset = TYPE(balance.load_balance)},
    {0},
};

static const struct mproof_page_column node_columns[] = {
    {"Node", .write = write_name},
    {"Type", .offset = NODE(type)},
    {"Ranks", MPROOF_AS_COUNT, .offset = NODE(balance.ranks)},
    ROOFLINE_COLUMNS,
    {"Mean outside MPI", MPROOF_AS_SECONDS, .offset = NODE(balance.useful_seconds.mean)},
    {"Balance", MPROOF_AS_PERCENT, .offset = NODE(balance.load_balance)},
    {"Relative speed", MPROOF_AS_NUMBER, .offset = NODE(relative_speed)},
    {0},
};

// clang-format off
#define CALL_COLUMNS                                                \
    {"Time", MPROOF_AS_SECONDS, .offset = CALL(seconds)},           \
    {"Share", MPROOF_AS_METER, .offset = CALL(time_share)},         \
    {"~Waiting", MPROOF_AS_SECONDS, .offset = CALL(wait_seconds)},  \
    {"Calls", MPROOF_AS_COUNT, .offset = CALL(calls)},              \
    {"Bytes", MPROOF_AS_BYTES, .offset = CALL(bytes)},              \
    {"Sizes", .write = write_sizes}
// clang-format on

static const struct mproof_page_column mpi_columns[] = {
    {"Function", .offset = CALL(name)},
    CALL_COLUMNS,
    {0},
};

static const struct mproof_page_column site_columns[] = {
    {"Function", .offset = CALL(name)},
    {"Called from", .offset = CALL(site)},
    CALL_COLUMNS,
    {0},
};

static const struct mproof_page_column change_columns[] = {
    {"Phase", .write = write_change_name},
    {"Run", .offset = CHANGE(run)},
    {"Time", MPROOF_AS_OWN_SECONDS, .offset = CHANGE(dot)},
    {"Speed-up", MPROOF_AS_NUMBER, .offset = CHANGE(speedup)},
    {"GFLOP/s", MPROOF_AS_GFLOPS, .offset = CHANGE(dot)},
    {"FLOP/B", MPROOF_AS_INTENSITY, .offset = CHANGE(dot)},
    {"Of its roof", MPROOF_AS_PERCENT, .offset = CHANGE(dot.roof_share)},
    {"Why", .offset = CHANGE(explanation)},
    {0},
};

void mproof_page_comparison(FILE *out, const struct mproof_comparison *comparison)
{
    mproof_markup(out,
                  "<section id=comparison><h2>Side by side</h2><p>Speed-ups are over %s, which the "
                  "rest of this page describes.",
                  comparison->runs.rows[0].label);
    for (size_t i = 0; i < comparison->notes.count; i++)
        mproof_markup(out, " %s", comparison->notes.rows[i]);
    fputs("</p>\n", out);
    mproof_page_table(out, &(struct mproof_page_table){"changes", "Runs", change_columns,
                                                       MPROOF_ROWS_OF(comparison->changes),
                                                       .shown = MPROOF_TOP_ROWS});
    fputs("</section>\n", out);
}

/* Leaves out the long tail of code that ran but was never sampled. */
static void write_code_table(FILE *out, struct mproof_page_table table)
{
    const struct mproof_code *code = table.rows;
    size_t chosen[MPROOF_TOP_ROWS];
    for (size_t i = 0; i < table.count && table.shown < MPROOF_TOP_ROWS; i++)
        if (code[i].total_seconds != 0 || i == 0)
            chosen[table.shown++] = i;
    table.chosen = chosen;
    mproof_page_table(out, &table);
}

void mproof_page_work_tables(FILE *out, const struct mproof_report *report)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    size_t phases[MPROOF_TOP_ROWS];
    size_t count = mproof_longest_phases(analysis, 0, phases, MPROOF_TOP_ROWS);
    fputs("<section id=work><h2>Hot spots</h2>\n", out);
    if (count + analysis->functions.count + analysis->loops.count == 0)
        fputs("<p>The profile has no phases, functions or loops.</p>\n", out);
    mproof_page_table(out, &(struct mproof_page_table){"phases", "Phases", phase_columns, true,
                                                       MPROOF_ROWS_OF(analysis->phases),
                                                       .chosen = phases, .shown = count});
    write_code_table(out, (struct mproof_page_table){"functions", "Functions", code_columns, true,
                                                     MPROOF_ROWS_OF(analysis->functions),
                                                     .context = report});
    write_code_table(out, (struct mproof_page_table){"loops", "Loops", code_columns, true,
                                                     MPROOF_ROWS_OF(analysis->loops),
                                                     .context = report});
    fputs("</section>\n", out);
}

void mproof_page_node_tables(FILE *out, const struct mproof_analysis *analysis)
{
    size_t count = analysis->nodes.count, busiest[MPROOF_TOP_ROWS];
    struct mproof_keyed_row *order = mproof_allocate(count, sizeof(*order));
    for (size_t i = 0; i < count; i++)
        order[i] =
            (struct mproof_keyed_row){-analysis->nodes.rows[i].balance.useful_seconds.mean, i};
    mproof_order_rows(order, count);
    for (size_t i = 0; i < count && i < MPROOF_TOP_ROWS; i++)
        busiest[i] = order[i].row;
    free(order);
    if (analysis->types.count > 1)
        mproof_page_table(out, &(struct mproof_page_table){"types", "Node types", type_columns,
                                                           MPROOF_ROWS_OF(analysis->types),
                                                           .shown = MPROOF_TOP_ROWS});
    if (count > 1)
        mproof_page_table(out, &(struct mproof_page_table){"nodes", "Nodes, the busiest first",
                                                           node_columns, true,
                                                           MPROOF_ROWS_OF(analysis->nodes), busiest,
                                                           MPROOF_TOP_ROWS, NULL});
}

void mproof_page_mpi_tables(FILE *out, const struct mproof_analysis *analysis)
{
    mproof_page_table(out, &(struct mproof_page_table){"mpi", "MPI functions, summed over ranks",
                                                       mpi_columns, MPROOF_ROWS_OF(analysis->mpi),
                                                       .shown = MPROOF_TOP_ROWS});
    mproof_page_table(out, &(struct mproof_page_table){"sites", "Call sites", site_columns,
                                                       MPROOF_ROWS_OF(analysis->sites),
                                                       .shown = MPROOF_TOP_ROWS});
}
