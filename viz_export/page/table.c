/* Writes a table's rows and cells. */
#include "viz_export/page/table.h"

#include <math.h>

#include "viz_export/draw/markup.h"
#include "viz_export/summary.h"

static void write_number_attribute(FILE *out, const char *name, double value)
{
    if (isfinite(value))
        fprintf(out, " data-%s=%.9g", name, value);
}

void mproof_page_cell(FILE *out, const char *css_class, double value)
{
    fprintf(out, "<td class=%s", css_class);
    write_number_attribute(out, "value", value);
    fputc('>', out);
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
    switch (look) {
    case MPROOF_AS_NUMBER:
        return mproof_rounded(value);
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
    mproof_page_cell(out, "figure", value);
    mproof_markup(out, "%s", figure.text);
    if (isfinite(error) && mproof_error_matters(error))
        mproof_markup(out, " <small>±%s</small>", mproof_percent(error).text);
}

static void write_cell(FILE *out, const char *row, const struct mproof_page_column *column)
{
    const void *cell = row + column->offset;
    const struct mproof_dot *dot = cell;
    switch (column->look) {
    case MPROOF_AS_TEXT:
        mproof_markup(out, "<td class=text>%s", *(const char *const *)cell ?: "-");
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
    default:
        write_figure(out, *(const double *)cell, shown_as(column->look, *(const double *)cell), 0);
        if (column->look == MPROOF_AS_METER)
            mproof_page_shares(out, cell, 1);
    }
}

static void write_row(FILE *out, const struct mproof_page_table *table, size_t index)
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
    for (const struct mproof_page_column *column = table->columns; column->title; column++)
        if (column->write)
            column->write(out, row, table->context);
        else
            write_cell(out, row, column);
    fputc('\n', out);
}

void mproof_page_table(FILE *out, const struct mproof_page_table *table)
{
    size_t shown = table->shown < table->count ? table->shown : table->count;
    if (shown == 0)
        return;
    fprintf(out, "<div class=\"card table\"><h3>%s", table->title);
    if (shown < table->count)
        fprintf(out, " <small>%zu of %zu; mproof export writes them all</small>", shown,
                table->count);
    fprintf(out, "</h3><div class=scroll><table id=%s-table aria-label=\"%s\"><thead><tr>",
            table->id, table->title);
    for (const struct mproof_page_column *column = table->columns; column->title; column++)
        fprintf(out, "<th scope=col class=%s><button>%s</button>",
                column->look == MPROOF_AS_TEXT ? "text" : "figure", column->title);
    fputs("<tbody>\n", out);
    for (size_t i = 0; i < shown; i++)
        write_row(out, table, table->chosen ? table->chosen[i] : i);
    fputs("</table></div></div>\n", out);
}
