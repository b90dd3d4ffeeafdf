/* The page's sortable tables, each made from a list of columns. */
#include <math.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/text.h"
#include "viz_export/draw/labels.h"
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"
#include "viz_export/scene/order.h"
#include "viz_export/summary.h"

enum look {
    AS_TEXT, /* const char * */
    AS_NUMBER,
    AS_COUNT,
    AS_BYTES,
    AS_SECONDS,
    AS_PERCENT,
    AS_METER,
    AS_OWN_SECONDS, /* these three show a figure of a struct mproof_dot */
    AS_GFLOPS,
    AS_INTENSITY,
};

struct column {
    const char *title; /* NULL ends the list */
    enum look look;
    size_t offset;
    void (*write)(FILE *out, const void *row); /* instead: the whole cell */
};

struct table {
    const char *id, *title;
    const struct column *columns;
    bool has_dots; /* rows begin with a dot, which the roofline names "<id>-<row>" */
    const void *rows;
    size_t row_bytes, count;
    const size_t *chosen; /* the rows to show; NULL for the first MPROOF_TOP_ROWS */
    size_t shown;         /* how many are chosen */
    const struct mproof_export
        *sources; /* for functions and loops, whose name may have its lines */
};

#define ROWS_OF(list) .rows = (list).rows, .row_bytes = sizeof(*(list).rows), .count = (list).count

static void write_number_attribute(FILE *out, const char *name, double value)
{
    if (isfinite(value))
        fprintf(out, " data-%s=%.9g", name, value);
}

/* Opens a cell that sorts by `value`. */
static void open_cell(FILE *out, const char *css_class, double value)
{
    fprintf(out, "<td class=%s", css_class);
    write_number_attribute(out, "value", value);
    fputc('>', out);
}

/* A bar cut into shares, which take the page's first colours in turn. */
static void write_shares(FILE *out, const double *shares, size_t count)
{
    fputs("<span class=shares>", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "<i style=width:%.0f%%></i>", 100 * fmin(fmax(shares[i], 0), 1));
    fputs("</span>", out);
}

static struct mproof_figure shown_as(enum look look, double value)
{
    switch (look) {
    case AS_NUMBER:
        return mproof_rounded(value);
    case AS_COUNT:
        return mproof_scaled(value, "");
    case AS_BYTES:
        return mproof_scaled(value, "B");
    case AS_SECONDS:
        return mproof_scaled(value, "s");
    default:
        return mproof_percent(value);
    }
}

static void write_figure(FILE *out, double value, struct mproof_figure figure, double error)
{
    open_cell(out, "figure", value);
    mproof_markup(out, "%s", figure.text);
    if (isfinite(error) && mproof_error_matters(error))
        mproof_markup(out, " <small>±%s</small>", mproof_percent(error).text);
}

static void write_cell(FILE *out, const char *row, const struct column *column)
{
    const void *cell = row + column->offset;
    const struct mproof_dot *dot = cell;
    switch (column->look) {
    case AS_TEXT:
        mproof_markup(out, "<td class=text>%s", *(const char *const *)cell ?: "-");
        break;
    case AS_OWN_SECONDS:
        write_figure(out, mproof_own_seconds(dot), mproof_marked_time(dot), 0);
        break;
    case AS_GFLOPS:
        write_figure(out, dot->gflops, mproof_marked_gflops(dot), mproof_flops_uncertainty(dot));
        break;
    case AS_INTENSITY:
        write_figure(out, dot->at[MPROOF_LEVEL_DRAM].intensity, mproof_marked_intensity(dot),
                     mproof_intensity_uncertainty(dot));
        break;
    default:
        write_figure(out, *(const double *)cell, shown_as(column->look, *(const double *)cell), 0);
        if (column->look == AS_METER)
            write_shares(out, cell, 1);
    }
}

static void write_row(FILE *out, const struct table *table, size_t index)
{
    const void *row = (const char *)table->rows + index * table->row_bytes;
    fputs("<tr", out);
    if (table->has_dots) {
        const struct mproof_dot *dot = row;
        fprintf(out, " data-name=%s-%zu", table->id, index);
        write_number_attribute(out, "share", dot->time_share);
        write_number_attribute(out, "vector", dot->vector_share);
    }
    fputc('>', out);
    for (const struct column *column = table->columns; column->title; column++) {
        if (column->write)
            column->write(out, row);
        else
            write_cell(out, row, column);
        if (column == table->columns && table->sources && table->sources->with_source)
            mproof_page_source(out, row, table->sources->source_folder);
    }
    fputc('\n', out);
}

/* Writes nothing for a table without rows. */
static void write_table(FILE *out, const struct table *table)
{
    size_t shown = MIN(table->chosen ? table->shown : MPROOF_TOP_ROWS, table->count);
    if (shown == 0)
        return;
    fprintf(out, "<div class=\"card table\"><h3>%s", table->title);
    if (shown < table->count)
        fprintf(out, " <small>%zu of %zu; mproof export writes them all</small>", shown,
                table->count);
    fprintf(out, "</h3><div class=scroll><table id=%s-table aria-label=\"%s\"><thead><tr>",
            table->id, table->title);
    for (const struct column *column = table->columns; column->title; column++)
        fprintf(out, "<th scope=col class=%s><button>%s</button>",
                column->look == AS_TEXT ? "text" : "figure", column->title);
    fputs("<tbody>\n", out);
    for (size_t i = 0; i < shown; i++)
        write_row(out, table, table->chosen ? table->chosen[i] : i);
    fputs("</table></div></div>\n", out);
}

#define DOT(member) offsetof(struct mproof_dot, member)
#define PHASE(member) offsetof(struct mproof_phase, member)
#define CODE(member) offsetof(struct mproof_code, member)
#define TYPE(member) offsetof(struct mproof_type, member)
#define NODE(member) offsetof(struct mproof_node_summary, member)
#define CALL(member) offsetof(struct mproof_call_summary, member)
#define CHANGE(member) offsetof(struct mproof_change, member)

// clang-format off
#define ROOFLINE_COLUMNS                                        \
    {"GFLOP/s", AS_GFLOPS, .offset = 0},                 \
    {"FLOP/B", AS_INTENSITY, .offset = 0},               \
    {"Reaches", AS_PERCENT, .offset = DOT(roof_share)},  \
    {"Of roof", .offset = DOT(limit)}
// clang-format on

enum {
    NAME_PIXELS = 340,
    TITLE_PIXELS = 3000, /* bounds the page's size, however long a C++ name is */
};

static void write_name(FILE *out, const void *row)
{
    const struct mproof_dot *dot = row;
    const char *title = mproof_label_fit(dot->name, MPROOF_SMALL_FONT, TITLE_PIXELS);
    const char *name = mproof_label_fit(dot->name, MPROOF_SMALL_FONT, NAME_PIXELS);
    mproof_markup(out, "<td class=name><button title=\"%s\">%s</button>", title, name);
}

static void write_phase_name(FILE *out, const void *row)
{
    const struct mproof_phase *phase = row;
    write_name(out, row);
    if (phase->parent)
        mproof_markup(out, "<small>in %s</small>", phase->parent);
}

static void write_mix_words(FILE *out, const struct mproof_dot *dot, const char *vectors)
{
    open_cell(out, "words", dot->vector_share);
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

static void write_mix(FILE *out, const void *row)
{
    write_mix_words(out, row, "vector");
}

static void write_code_mix(FILE *out, const void *row)
{
    static const char *const widths[MPROOF_WIDTHS] = {NULL, "128-bit", "256-bit", "512-bit"};
    const struct mproof_code *code = row;
    const char *vectors = NULL;
    for (int i = 1; i < MPROOF_WIDTHS; i++)
        if (code->counts[mproof_flops_of_width(MPROOF_DOUBLE, i)] +
                code->counts[mproof_flops_of_width(MPROOF_SINGLE, i)] >
            0.01 * code->dot.vector_share * code->dot.flops)
            vectors = vectors ? "vector" : widths[i];
    write_mix_words(out, &code->dot, vectors ?: "vector");
}

static void write_traits(FILE *out, const void *row)
{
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

static void write_access(FILE *out, const void *row)
{
    const struct mproof_code *code = row;
    const double shares[] = {code->unit_share, code->strided_share, code->irregular_share};
    open_cell(out, "words", code->unit_share);
    if (!code->access) {
        fputs("-", out);
        return;
    }
    mproof_markup(out, "<span title=\"sampled: %s unit stride, %s constant stride, %s irregular\">",
                  mproof_percent(shares[0]).text, mproof_percent(shares[1]).text,
                  mproof_percent(shares[2]).text);
    write_shares(out, shares, 3);
    mproof_markup(out, "%s</span>", code->access);
}

static const char *power_of_four(int exponent)
{
    static const char *const units[] = {"B", "KiB", "MiB"};
    return mproof_kept_text("%d %s", 1 << 2 * (exponent % 5), units[exponent / 5]);
}

/* A histogram of message sizes; the bins are those of the profile. */
static void write_sizes(FILE *out, const void *row)
{
    const struct mproof_call_summary *call = row;
    int usual = 0;
    double calls = 0; /* unknown if any bin is */
    for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++) {
        calls += call->sizes[bin];
        usual = call->sizes[bin] > call->sizes[usual] ? bin : usual;
    }
    open_cell(out, "words", usual);
    if (!(call->bytes > 0 && calls > 0))
        return;
    fputs("<span class=histogram>", out);
    for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++)
        fprintf(out, "<i style=height:%.0f%%></i>",
                ceil(100 * call->sizes[bin] / call->sizes[usual]));
    fputs("</span>", out);
    if (usual > 0 && usual < MPROOF_SIZE_BINS - 1)
        fprintf(out, "most often %s to %s", power_of_four(usual - 1), power_of_four(usual));
}

static void write_change_name(FILE *out, const void *row)
{
    mproof_markup(out, "<td class=text>%s",
                  ((const struct mproof_change *)row)->phase ?: "whole job");
}

static const struct column phase_columns[] = {
    {"Phase", .write = write_phase_name},
    {"Time", AS_OWN_SECONDS, .offset = PHASE(dot)},
    {"Share", AS_METER, .offset = DOT(time_share)},
    ROOFLINE_COLUMNS,
    {"Instruction mix", .write = write_mix},
    {"Balance", AS_PERCENT, .offset = PHASE(balance.load_balance)},
    {"In MPI", AS_SECONDS, .offset = PHASE(balance.mpi_seconds)},
    {"Calls", AS_COUNT, .offset = PHASE(calls)},
    {0},
};

static const struct column code_columns[] = {
    {"Name", .write = write_name},
    {"Self", AS_OWN_SECONDS, .offset = CODE(dot)},
    {"Share", AS_METER, .offset = DOT(time_share)},
    {"Total", AS_PERCENT, .offset = CODE(total_share)},
    ROOFLINE_COLUMNS,
    {"Instruction mix", .write = write_code_mix},
    {"Traits", .write = write_traits},
    {"Access", .write = write_access},
    {0},
};

static const struct column type_columns[] = {
    {"Type", .offset = DOT(name)},
    {"Nodes", AS_COUNT, .offset = TYPE(nodes)},
    {"Cores", AS_COUNT, .offset = TYPE(cores)},
    ROOFLINE_COLUMNS,
    {"Mean outside MPI", AS_SECONDS, .offset = TYPE(balance.useful_seconds.mean)},
    {"Balance", AS_PERCENT, .offset = TYPE(balance.load_balance)},
    {0},
};

static const struct column node_columns[] = {
    {"Node", .write = write_name},
    {"Type", .offset = NODE(type)},
    {"Ranks", AS_COUNT, .offset = NODE(balance.ranks)},
    ROOFLINE_COLUMNS,
    {"Mean outside MPI", AS_SECONDS, .offset = NODE(balance.useful_seconds.mean)},
    {"Balance", AS_PERCENT, .offset = NODE(balance.load_balance)},
    {"Relative speed", AS_NUMBER, .offset = NODE(relative_speed)},
    {0},
};

// clang-format off
#define CALL_COLUMNS                                                \
    {"Time", AS_SECONDS, .offset = CALL(seconds)},           \
    {"Share", AS_METER, .offset = CALL(time_share)},         \
    {"~Waiting", AS_SECONDS, .offset = CALL(wait_seconds)},  \
    {"Calls", AS_COUNT, .offset = CALL(calls)},              \
    {"Bytes", AS_BYTES, .offset = CALL(bytes)},              \
    {"Sizes", .write = write_sizes}
// clang-format on

static const struct column mpi_columns[] = {
    {"Function", .offset = CALL(name)},
    CALL_COLUMNS,
    {0},
};

static const struct column site_columns[] = {
    {"Function", .offset = CALL(name)},
    {"Called from", .offset = CALL(site)},
    CALL_COLUMNS,
    {0},
};

static const struct column change_columns[] = {
    {"Phase", .write = write_change_name},
    {"Run", .offset = CHANGE(run)},
    {"Time", AS_OWN_SECONDS, .offset = CHANGE(dot)},
    {"Speed-up", AS_NUMBER, .offset = CHANGE(speedup)},
    {"GFLOP/s", AS_GFLOPS, .offset = CHANGE(dot)},
    {"FLOP/B", AS_INTENSITY, .offset = CHANGE(dot)},
    {"Of its roof", AS_PERCENT, .offset = CHANGE(dot.roof_share)},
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
    write_table(out,
                &(struct table){"changes", "Runs", change_columns, ROWS_OF(comparison->changes)});
    fputs("</section>\n", out);
}

/* Leaves out the long tail of code that ran but was never sampled. */
static void write_code_table(FILE *out, struct table table)
{
    const struct mproof_code *code = table.rows;
    size_t chosen[MPROOF_TOP_ROWS];
    for (size_t i = 0; i < table.count && table.shown < MPROOF_TOP_ROWS; i++)
        if (code[i].total_seconds != 0 || i == 0)
            chosen[table.shown++] = i;
    table.chosen = chosen;
    write_table(out, &table);
}

void mproof_page_work_tables(FILE *out, const struct mproof_export *report)
{
    const struct mproof_analysis *analysis = report->runs.rows[0].analysis;
    size_t phases[MPROOF_TOP_ROWS];
    size_t count = mproof_longest_phases(analysis, 0, phases, MPROOF_TOP_ROWS);
    fputs("<section id=work><h2>Hot spots</h2>\n", out);
    if (count + analysis->functions.count + analysis->loops.count == 0)
        fputs("<p>The profile has no phases, functions or loops.</p>\n", out);
    write_table(out, &(struct table){"phases", "Phases", phase_columns, true,
                                     ROWS_OF(analysis->phases), .chosen = phases, .shown = count});
    write_code_table(out, (struct table){"functions", "Functions", code_columns, true,
                                         ROWS_OF(analysis->functions), .sources = report});
    write_code_table(out, (struct table){"loops", "Loops", code_columns, true,
                                         ROWS_OF(analysis->loops), .sources = report});
    fputs("</section>\n", out);
}

void mproof_page_node_tables(FILE *out, const struct mproof_analysis *analysis)
{
    size_t count = analysis->nodes.count;
    const size_t *busiest = MPROOF_ORDER(analysis->nodes.rows, count, balance.useful_seconds.mean);
    if (analysis->types.count > 1)
        write_table(out,
                    &(struct table){"types", "Node types", type_columns, ROWS_OF(analysis->types)});
    if (count > 1)
        write_table(out, &(struct table){"nodes", "Nodes, the busiest first", node_columns, true,
                                         ROWS_OF(analysis->nodes), busiest, MPROOF_TOP_ROWS, NULL});
}

void mproof_page_mpi_tables(FILE *out, const struct mproof_analysis *analysis)
{
    write_table(out, &(struct table){"mpi", "MPI functions, summed over ranks", mpi_columns,
                                     ROWS_OF(analysis->mpi)});
    write_table(out,
                &(struct table){"sites", "Call sites", site_columns, ROWS_OF(analysis->sites)});
}
