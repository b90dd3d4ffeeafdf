/* Tables as CSV. */
#include <math.h>
#include <string.h>

#include "viz_export/data/formats.h"

/* A spreadsheet would run text that begins like a formula, unless an apostrophe comes first. */
static void write_text(FILE *out, const char *text)
{
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@", first);
    if (!formula && !strpbrk(text, ",;\"")) {
        fputs_unlocked(text, out);
        return;
    }
    fputs_unlocked(formula ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    putc_unlocked('"', out);
}

static void write_cell(FILE *out, const void *row, const struct mproof_result_column *column)
{
    char number[MPROOF_NUMBER_BYTES];
    if (column->kind == MPROOF_CELL_FLAG)
        fputs_unlocked(MPROOF_CELL(bool, row, column) ? "true" : "false", out);
    else if (column->kind == MPROOF_CELL_TEXT)
        write_text(out, MPROOF_CELL(char *, row, column) ?: "");
    else if (isfinite(MPROOF_CELL(double, row, column)))
        fwrite_unlocked(number, 1,
                        mproof_json_number(number, MPROOF_CELL(double, row, column)) - number, out);
}

/* The header, if `row` is NULL. */
static void write_line(FILE *out, const struct mproof_result_table *table, const void *row)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct mproof_result_column *column = &table->columns.rows[i];
        if (column->kind == MPROOF_CELL_ROOFS)
            continue;
        if (i > 0)
            putc_unlocked(',', out);
        if (row)
            write_cell(out, row, column);
        else
            write_text(out, column->name);
    }
    putc_unlocked('\n', out);
}

void mproof_csv_table(FILE *out, struct mproof_result_table *table)
{
    write_line(out, table, NULL);
    for (size_t i = 0; i < table->row_count; i++)
        write_line(out, table, mproof_table_row(table, i));
}
