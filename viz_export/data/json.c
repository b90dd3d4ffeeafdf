/* Results as JSON, one row to a line. */
#include "viz_export/data/formats.h"

#include <math.h>
#include <string.h>

#include "roofs/file.h"

#define DOCUMENT_START "{\"schema\": 1"

enum {
    DIGITS = 12,
    BUFFER_BYTES = 1 << 16,
};

static char *put_digits(char *text, uint64_t number, int least_digits)
{
    char digits[20];
    int count = 0;
    for (; number || count < least_digits; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    while (count)
        *text++ = digits[--count];
    return text;
}

char *mproof_json_number(char *text, double value)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    double size = fabs(value);
    if (size >= 1e18 || (size < 1e-7 && size != 0))
        return text + snprintf(text, MPROOF_NUMBER_BYTES, "%.*g", size < 1 ? DIGITS : 17, value);
    if (value < 0)
        *text++ = '-';
    if (size == (double)(uint64_t)size)
        return put_digits(text, (uint64_t)size, 1);

    int decimals = 0;
    while (size * powers[decimals] < powers[DIGITS - 1] && decimals < 18)
        decimals++;
    uint64_t scaled = (uint64_t)(size * powers[decimals] + 0.5);
    for (; decimals && scaled % 10 == 0; decimals--)
        scaled /= 10;
    char *end = put_digits(text, scaled, decimals + 1);
    if (!decimals)
        return end;
    memmove(end - decimals + 1, end - decimals, decimals);
    end[-decimals] = '.';
    return end + 1;
}

/* stdio costs more for each call than the formatting does. */
struct writer {
    FILE *out;
    size_t used;
    char buffer[BUFFER_BYTES];
};

static void flush(struct writer *writer)
{
    fwrite(writer->buffer, 1, writer->used, writer->out);
    writer->used = 0;
}

/* `bytes` is far less than the buffer holds. */
static char *room_for(struct writer *writer, size_t bytes)
{
    if (writer->used + bytes > BUFFER_BYTES)
        flush(writer);
    return writer->buffer + writer->used;
}

static inline void put(struct writer *writer, const char *text)
{
    size_t length = strlen(text);
    memcpy(room_for(writer, length), text, length);
    writer->used += length;
}

static void put_number(struct writer *writer, double value)
{
    if (isfinite(value))
        writer->used =
            mproof_json_number(room_for(writer, MPROOF_NUMBER_BYTES), value) - writer->buffer;
    else
        put(writer, "null");
}

/* The text is printable, so it holds no control character to escape. */
static void put_text(struct writer *writer, const char *text)
{
    if (!text) {
        put(writer, "null");
        return;
    }
    put(writer, "\"");
    for (; *text; text++) {
        room_for(writer, 2);
        if (*text == '"' || *text == '\\')
            writer->buffer[writer->used++] = '\\';
        writer->buffer[writer->used++] = *text;
    }
    put(writer, "\"");
}

static void put_flag(struct writer *writer, bool flag)
{
    put(writer, flag ? "true" : "false");
}

static void put_roofs(struct writer *writer, struct mproof_ceilings roofs)
{
    put(writer, "[");
    for (size_t i = 0; i < roofs.count; i++) {
        put(writer, i ? ", {\"name\": " : "{\"name\": ");
        put_text(writer, roofs.rows[i].name);
        put(writer, ", ");
        put_text(writer, mproof_roof_rate_key(&roofs.rows[i]));
        put(writer, ": ");
        put_number(writer, roofs.rows[i].rate);
        if (mproof_node_share(&roofs, i) < 1) {
            put(writer, ", \"node_share\": ");
            put_number(writer, mproof_node_share(&roofs, i));
        }
        put(writer, "}");
    }
    put(writer, "]");
}

static bool is_in_split(const struct mproof_result_table *table, size_t column)
{
    return column < table->columns.count &&
           !strncmp(table->columns.rows[column].name, MPROOF_SPLIT_OBJECT ".",
                    sizeof(MPROOF_SPLIT_OBJECT));
}

static void put_row(struct writer *writer, const struct mproof_result_table *table, const void *row,
                    const char *separator)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct mproof_result_column *column = &table->columns.rows[i];
        put(writer, i ? separator : "{");
        bool is_nested = is_in_split(table, i);
        if (is_nested && !is_in_split(table, i - 1))
            put(writer, "\"" MPROOF_SPLIT_OBJECT "\": {");
        put_text(writer, column->name + is_nested * sizeof(MPROOF_SPLIT_OBJECT));
        put(writer, ": ");
        if (column->kind == MPROOF_CELL_NUMBER)
            put_number(writer, MPROOF_CELL(double, row, column));
        else if (column->kind == MPROOF_CELL_TEXT)
            put_text(writer, MPROOF_CELL(const char *, row, column));
        else if (column->kind == MPROOF_CELL_FLAG)
            put_flag(writer, MPROOF_CELL(bool, row, column));
        else
            put_roofs(writer, MPROOF_CELL(struct mproof_ceilings, row, column));
        if (is_nested && !is_in_split(table, i + 1))
            put(writer, "}");
    }
    put(writer, "}");
}

static void put_table(struct writer *writer, struct mproof_result_table *table)
{
    put(writer, "[");
    for (size_t i = 0; i < table->row_count; i++) {
        put(writer, i ? ",\n  " : "\n  ");
        put_row(writer, table, mproof_table_row(table, i), ", ");
    }
    put(writer, "]");
}

static void put_key(struct writer *writer, const char *key)
{
    put(writer, ",\n ");
    put_text(writer, key);
    put(writer, ": ");
}

static void put_texts(struct writer *writer, const char *const *texts, size_t count)
{
    put(writer, "[");
    for (size_t i = 0; i < count; i++) {
        put(writer, i ? ",\n  " : "\n  ");
        put_text(writer, texts[i]);
    }
    put(writer, "]");
}

void mproof_json_table(FILE *out, struct mproof_result_table *table)
{
    struct writer writer = {.out = out};
    put_table(&writer, table);
    flush(&writer);
}

void mproof_json_analysis(FILE *out, const struct mproof_analysis *analysis)
{
    struct writer writer = {.out = out};
    put(&writer, DOCUMENT_START);
    put_key(&writer, "complete");
    put_flag(&writer, analysis->complete);
    for (size_t i = 0; mproof_table_name(i); i++) {
        struct mproof_result_table *table = mproof_table_open(analysis, mproof_table_name(i));
        if (!table->bulky)
            put_key(&writer, table->name);
        if (!strcmp(table->name, "job"))
            put_row(&writer, table, mproof_table_row(table, 0), ",\n  ");
        else if (!strcmp(table->name, "warnings"))
            put_texts(&writer, analysis->warnings.rows, analysis->warnings.count);
        else if (!table->bulky)
            put_table(&writer, table);
    }
    put(&writer, "}\n");
    flush(&writer);
}

void mproof_json_comparison(FILE *out, const struct mproof_comparison *comparison)
{
    struct writer writer = {.out = out};
    put(&writer, DOCUMENT_START);
    put_key(&writer, "regression");
    put_flag(&writer, comparison->regression);
    put_key(&writer, "notes");
    put_texts(&writer, comparison->notes.rows, comparison->notes.count);
    put_key(&writer, "runs");
    for (size_t i = 0; i < comparison->runs.count; i++) {
        put(&writer, i ? ", " : "[");
        put_text(&writer, comparison->runs.rows[i].label);
    }
    put(&writer, "]");
    put_key(&writer, "scaling_verdict");
    put_text(&writer, comparison->scaling.verdict);
    struct mproof_result_table *table;
    for (size_t i = 0; (table = mproof_table_open_compared(comparison, i)); i++) {
        put_key(&writer, table->name);
        put_table(&writer, table);
    }
    put(&writer, "}\n");
    flush(&writer);
}
