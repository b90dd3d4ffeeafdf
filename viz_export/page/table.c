/* Writes a table from its list of columns. */
#include "viz_export/page/table.h"

#include <string.h>

#include "viz_export/draw/labels.h"
#include "viz_export/draw/markup.h"
#include "viz_export/summary.h"

enum {
    NAME_PIXELS = 420,
    WHOLE_NAME_PIXELS = 3000, /* bounds the page's size, however long a C++ name is */
};

static void write_number_attribute(FILE *out, const char *name, double value)
{
    if (isfinite(value))
        fprintf(out, " data-%s=%.9g", name, value);
}

static void open_cell(FILE *out, const char *css_class, double value, const char *details)
{
    fprintf(out, "<td class=%s", css_class);
    write_number_attribute(out, "value", value);
    if (details)
        mproof_markup(out, " data-details=\"%s\"", details);
    fputc('>', out);
}

void mproof_page_open_cell(FILE *out, double value, const char *details)
{
    open_cell(out, "words", value, details);
}

void mproof_page_shares(FILE *out, const double *shares, size_t count)
{
    fputs("<span class=shares>", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "<i style=width:%.0f%%></i>", 100 * fmin(fmax(shares[i], 0), 1));
    fputs("</span>", out);
}

static struct mproof_figure shown_as(enum mproof_look look, double value)
{
    struct mproof_figure whole = {"-"};
    switch (look) {
    case MPROOF_AS_NUMBER:
        return mproof_rounded(value);
    case MPROOF_AS_RANK:
        if (isfinite(value))
            snprintf(whole.text, sizeof(whole.text), "%.0f", value);
        return whole;
    case MPROOF_AS_COUNT:
        return mproof_scaled(value, "");
    case MPROOF_AS_BYTES:
        return mproof_scaled(value, "B");
    case MPROOF_AS_SECONDS:
        return mproof_scaled(value, "s");
    default:
        return mproof_percent(value);
    }
}

static void write_figure(FILE *out, double value, struct mproof_figure figure, double error)
{
    open_cell(out, "figure", value, NULL);
    mproof_markup(out, "%s", figure.text);
    if (isfinite(value) && isfinite(error) && mproof_error_matters(error))
        mproof_markup(out, " <small>±%s</small>", mproof_percent(error).text);
}

void mproof_page_name(FILE *out, const char *name)
{
    const char *whole = mproof_label_fit(name, MPROOF_SMALL_FONT, WHOLE_NAME_PIXELS);
    const char *brief = mproof_label_fit(name, MPROOF_SMALL_FONT, NAME_PIXELS);
    if (strcmp(whole, brief) != 0)
        mproof_markup(out, "<td class=name><span data-details=\"%s\">%s</span>", whole, brief);
    else
        mproof_markup(out, "<td class=name><span>%s</span>", brief);
}

static void write_cell(FILE *out, const char *row, const struct mproof_page_column *column,
                       bool sampled)
{
    const void *cell = row + column->offset;
    const char *const *text = cell;
    const struct mproof_dot *dot = cell;
    switch (column->look) {
    case MPROOF_AS_TEXT:
    case MPROOF_AS_WORDS:
        open_cell(out, column->look == MPROOF_AS_TEXT ? "text" : "words", NAN, NULL);
        mproof_markup(out, "%s", *text ?: "-");
        break;
    case MPROOF_AS_NAME:
        mproof_page_name(out, *text ?: "-");
        break;
    case MPROOF_AS_OWN_SECONDS:
        write_figure(out, mproof_own_seconds(dot), mproof_marked_time(dot), 0);
        break;
    case MPROOF_AS_GFLOPS:
        write_figure(out, dot->gflops, mproof_marked_gflops(dot), mproof_flops_uncertainty(dot));
        break;
    case MPROOF_AS_INTENSITY:
        write_figure(out, dot->at[MPROOF_LEVEL_DRAM].intensity, mproof_marked_intensity(dot),
                     mproof_intensity_uncertainty(dot));
        break;
    case MPROOF_AS_ROOF:
        open_cell(out, "words", dot->roof_share, dot->why_null);
        mproof_markup(out, dot->limit && isfinite(dot->roof_share) ? "%s of %s" : "-",
                      mproof_percent(dot->roof_share).text, dot->limit);
        break;
    default:
        write_figure(out, *(const double *)cell,
                     mproof_marked(shown_as(column->look, *(const double *)cell),
                                   sampled && column->look == MPROOF_AS_SECONDS),
                     0);
        if (column->look == MPROOF_AS_METER)
            mproof_page_shares(out, cell, 1);
    }
}

/* A plain figure or text that no row has would only take room. */
static bool is_empty(const struct mproof_page_table *table, const struct mproof_page_column *column)
{
    if (column->write || column->look == MPROOF_AS_NAME || column->look >= MPROOF_AS_OWN_SECONDS)
        return false;
    for (size_t i = 0; i < table->count; i++) {
        const void *cell = (const char *)table->rows + i * table->row_bytes + column->offset;
        if (column->look <= MPROOF_AS_WORDS ? *(const char *const *)cell != NULL
                                            : !isnan(*(const double *)cell))
            return false;
    }
    return true;
}

static const struct mproof_page_column *filled_columns(const struct mproof_page_table *table)
{
    MPROOF_LIST(struct mproof_page_column) columns = {0};
    for (const struct mproof_page_column *column = table->columns; column->title; column++)
        if (!is_empty(table, column))
            MPROOF_APPEND(columns, *column);
    MPROOF_APPEND(columns, (struct mproof_page_column){0});
    return mproof_keep(columns.rows);
}

static void write_row(FILE *out, const struct mproof_page_table *table,
                      const struct mproof_page_column *columns, size_t index)
{
    const void *row = (const char *)table->rows + index * table->row_bytes;
    const struct mproof_dot *dot = row;
    fprintf(out, "<tr data-id=%s-%zu", table->excerpt_of ?: table->id, index);
    if (table->is_work) {
        write_number_attribute(out, "share", dot->time_share);
        write_number_attribute(out, "vector", dot->vector_share);
    }
    fputc('>', out);
    for (const struct mproof_page_column *column = columns; column->title; column++) {
        if (column->write)
            column->write(out, row);
        else
            write_cell(out, row, column, table->has_dots && dot->time_estimated);
        if (column == columns && table->under_name)
            table->under_name(out, row, table->report);
    }
    fputc('\n', out);
}

static void write_header(FILE *out, const struct mproof_page_column *column)
{
    bool is_figure = column->look > MPROOF_AS_WORDS && column->look != MPROOF_AS_ROOF;
    mproof_markup(out, "<th scope=col class=%s data-details=\"%s\n%s\"><button>%s</button>",
                  is_figure ? "figure" : "words", column->title, column->meaning, column->title);
    if (column->basis)
        mproof_markup(out, "<small>%s</small>", column->basis);
}

void mproof_page_table(FILE *out, const struct mproof_page_table *table)
{
    size_t *shown = mproof_kept_array(table->count, size_t), count = 0;
    for (size_t i = 0; i < table->count; i++) {
        size_t row = table->order ? table->order[i] : i;
        if (table->chosen ? table->chosen[row] : i < MPROOF_MOST_ROWS)
            shown[count++] = row;
    }
    if (count == 0)
        return;
    mproof_markup(out, "<div class=\"card table\"><h3>%s</h3><p class=how>%s", table->title,
                  table->note ?: "");
    if (count < table->count && !table->excerpt_of)
        fprintf(out, " This page holds %zu of %zu rows; mproof export writes them all.", count,
                table->count);
    fprintf(out,
            " <b class=filtered></b></p><div class=scroll tabindex=-1>"
            "<table id=%s-table aria-label=\"%s\"><thead><tr>",
            table->id, table->title);
    const struct mproof_page_column *columns = filled_columns(table);
    for (const struct mproof_page_column *column = columns; column->title; column++)
        write_header(out, column);
    fputs("<tbody>\n", out);
    for (size_t i = 0; i < count; i++)
        write_row(out, table, columns, shown[i]);
    fputs("</table></div></div>\n", out);
}
