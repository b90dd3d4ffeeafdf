/* The results as flat tables, each described once for JSON, CSV and the report. */
#ifndef MPROOF_TABLES_H
#define MPROOF_TABLES_H

#include <stdio.h>

#include "viz_export/data/columns.h"

struct mproof_result_column {
    char name[96];
    enum mproof_cell_kind kind;
    size_t offset; /* of the cell within a row */
};

enum {
    MPROOF_MOST_COLUMNS = 160
};

struct mproof_result_table {
    const char *name;
    bool bulky; /* can have many rows for each rank, so the JSON of a whole analysis omits it */
    size_t row_count, column_count;
    struct mproof_result_column columns[MPROOF_MOST_COLUMNS];
    struct mproof_table_source *source;
};

/* "job", "nodes", "ranks", "phases", ...; NULL past the last. */
const char *mproof_table_name(size_t index);

/* NULL if there is no such table. */
struct mproof_result_table *mproof_table_open(const struct mproof_analysis *analysis,
                                              const char *name);
struct mproof_result_table *mproof_table_open_changes(const struct mproof_comparison *comparison);
void mproof_table_close(struct mproof_result_table *table);

/* Valid until the next call for this table. */
const void *mproof_table_row(struct mproof_result_table *table, size_t index);

/* As in MPROOF_CELL(double, row, column). */
#define MPROOF_CELL(type, row, column) (*(type const *)((const char *)(row) + (column)->offset))

#endif
