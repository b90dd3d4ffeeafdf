/* Chooses and orders the rows and columns of a table. */
#include "viz_export/data/excerpt.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/suggest.h"

const struct mproof_result_column *mproof_table_column(const struct mproof_result_table *table,
                                                       const char *name)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.rows[i].kind != MPROOF_CELL_ROOFS &&
            !strcasecmp(table->columns.rows[i].name, name))
            return &table->columns.rows[i];
    return NULL;
}

static mproof_status refuse_column(const struct mproof_result_table *table, const char *name)
{
    struct mproof_suggestion meant = {.typed = name, .length = strlen(name)};
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.rows[i].kind != MPROOF_CELL_ROOFS)
            mproof_suggestion_offer(&meant, table->columns.rows[i].name);
    return mproof_fail(MPROOF_ERR_USAGE, "the table %s has no column \"%s\"; %s", table->name, name,
                       meant.best ? mproof_kept_text("did you mean \"%s\"?", meant.best)
                                  : "the first line of its CSV lists them");
}

static mproof_status choose_columns(const struct mproof_result_table *table,
                                    const char *const *lists, struct mproof_result_table *out)
{
    memset(&out->columns, 0, sizeof(out->columns));
    for (; *lists; lists++) {
        char *rest = mproof_keep(mproof_format("%s", *lists));
        for (char *name; (name = strsep(&rest, ", "));) {
            const struct mproof_result_column *column = mproof_table_column(table, name);
            if (*name && !column)
                return refuse_column(table, name);
            if (column && !mproof_table_column(out, name))
                MPROOF_APPEND(out->columns, *column);
        }
    }
    return out->columns.count ? MPROOF_OK : mproof_fail(MPROOF_ERR_USAGE, "--columns names none");
}

/* A table of phases has no name for its row of the whole job. */
static bool is_called(const void *row, const struct mproof_result_column *first,
                      const char *pattern)
{
    char number[32];
    const char *name = number;
    if (first->kind == MPROOF_CELL_TEXT)
        name = MPROOF_CELL(char *, row, first) ?: "job";
    else
        snprintf(number, sizeof(number), "%.15g", MPROOF_CELL(double, row, first));
    return !strcmp(pattern, name) || !fnmatch(pattern, name, FNM_CASEFOLD);
}

struct chosen {
    size_t row;
    double key;
};

static int largest_first(const void *left, const void *right)
{
    const struct chosen *a = left, *b = right;
    return mproof_larger_first(a->key, b->key) ?: (a->row > b->row) - (a->row < b->row);
}

/* Rows that are made on demand last only until the next, so the chosen ones are copied. */
static void copy_rows(struct mproof_result_table *table, const struct chosen *chosen, size_t count,
                      struct mproof_result_table *out)
{
    static const size_t cell_bytes[] = {[MPROOF_CELL_NUMBER] = sizeof(double),
                                        [MPROOF_CELL_TEXT] = sizeof(char *),
                                        [MPROOF_CELL_FLAG] = sizeof(bool),
                                        [MPROOF_CELL_ROOFS] = sizeof(struct mproof_ceilings)};
    size_t bytes = 0;
    for (size_t i = 0; i < table->columns.count; i++)
        bytes = MAX(bytes, table->columns.rows[i].offset + cell_bytes[table->columns.rows[i].kind]);
    out->stride = roundup(bytes, sizeof(double));
    char *rows = mproof_keep(mproof_allocate(count, out->stride));
    for (size_t i = 0; i < count; i++)
        memcpy(rows + i * out->stride, mproof_table_row(table, chosen[i].row), bytes);
    out->rows = rows;
    out->row_count = count;
    out->make_row = NULL;
}

static mproof_status choose_rows(struct mproof_result_table *table,
                                 const struct mproof_excerpt *excerpt,
                                 struct mproof_result_table *out)
{
    const struct mproof_result_column *key =
        excerpt->sort ? mproof_table_column(table, excerpt->sort) : NULL;
    if (excerpt->sort && !key)
        return refuse_column(table, excerpt->sort);
    if (key && key->kind != MPROOF_CELL_NUMBER)
        return mproof_fail(MPROOF_ERR_USAGE, "--sort needs a column of numbers, and %s is none",
                           key->name);
    size_t patterns = 0, count = 0;
    while (excerpt->rows && excerpt->rows[patterns])
        patterns++;
    if (!patterns && !key) {
        out->row_count = MIN(table->row_count, excerpt->most_rows ?: SIZE_MAX);
        return MPROOF_OK;
    }

    bool *has_matched = mproof_kept_array(patterns, bool);
    struct chosen *chosen = mproof_kept_array(table->row_count, struct chosen);
    for (size_t i = 0; i < table->row_count; i++) {
        const void *row = mproof_table_row(table, i);
        bool is_chosen = !patterns;
        for (size_t pattern = 0; pattern < patterns; pattern++)
            if (is_called(row, table->columns.rows, excerpt->rows[pattern]))
                is_chosen = has_matched[pattern] = true;
        if (is_chosen)
            chosen[count++] = (struct chosen){i, key ? MPROOF_CELL(double, row, key) : 0};
    }
    for (size_t pattern = 0; pattern < patterns; pattern++)
        if (!has_matched[pattern])
            return mproof_fail(MPROOF_ERR_USAGE, "no row of the table %s has \"%s\" as its %s",
                               table->name, excerpt->rows[pattern], table->columns.rows->name);
    qsort(chosen, count, sizeof(*chosen), largest_first);
    copy_rows(table, chosen, MIN(count, excerpt->most_rows ?: SIZE_MAX), out);
    return MPROOF_OK;
}

mproof_status mproof_table_excerpt(struct mproof_result_table *table,
                                   const struct mproof_excerpt *excerpt,
                                   struct mproof_result_table **out)
{
    *out = mproof_kept_array(1, struct mproof_result_table);
    **out = *table;
    mproof_status status = MPROOF_OK;
    if (excerpt->columns && *excerpt->columns)
        status = choose_columns(table, excerpt->columns, *out);
    return status == MPROOF_OK ? choose_rows(table, excerpt, *out) : status;
}
