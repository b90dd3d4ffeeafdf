/* The results as flat tables, each described once for JSON and CSV. */
#pragma once

#include "merge/comparison/changes.h"

enum mproof_cell_kind {
    MPROOF_CELL_NUMBER, /* double; NaN if unknown */
    MPROOF_CELL_TEXT,   /* const char *; NULL if unknown */
    MPROOF_CELL_FLAG,   /* bool */
    MPROOF_CELL_ROOFS,  /* struct mproof_ceilings; flat formats have the "roofs" table instead */
};

/* Columns named "time_split.KEY" are the keys of one object in JSON. */
#define MPROOF_SPLIT_OBJECT "time_split"

struct mproof_result_column {
    const char *name;
    enum mproof_cell_kind kind;
    size_t offset; /* of the cell within a row */
};

struct mproof_result_table {
    const char *name;
    const struct mproof_field *fields;
    size_t row_count;
    const void *rows; /* with `stride`, for rows that the results hold as they are */
    size_t stride;
    const void *(*make_row)(const struct mproof_analysis *analysis,
                            size_t index); /* for the rest */
    bool bulky; /* can have many rows for each rank, so the JSON of a whole analysis omits it */
    const struct mproof_analysis *analysis;
    MPROOF_LIST(struct mproof_result_column) columns;
};

/* "job", "nodes", "ranks", "phases", ...; NULL past the last. */
const char *mproof_table_name(size_t index);

/* `name` is one of those. */
struct mproof_result_table *mproof_table_open(const struct mproof_analysis *analysis,
                                              const char *name);

/* "changes", then a comparison's other tables; NULL past the last. */
struct mproof_result_table *mproof_table_open_compared(const struct mproof_comparison *comparison,
                                                       size_t index);

/* Valid until the next call. */
const void *mproof_table_row(struct mproof_result_table *table, size_t index);

/* As in MPROOF_CELL(double, row, column). */
#define MPROOF_CELL(type, row, column) (*(type const *)((const char *)(row) + (column)->offset))
