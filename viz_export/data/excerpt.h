/* Some rows and columns of a table, and tables for papers. */
#pragma once

#include <stdio.h>

#include "viz_export/data/tables.h"

/* All zeros chooses everything. Lists end with NULL. */
struct mproof_excerpt {
    const char *const *columns; /* each may be several names with commas between them */
    const char *const *rows;    /* names or shell patterns for the first column */
    const char *sort;           /* a column, of which the largest come first */
    size_t most_rows;
};

/* In any case; NULL if there is none. */
const struct mproof_result_column *mproof_table_column(const struct mproof_result_table *table,
                                                       const char *name);

/* Reports a name that the table lacks. Columns of `out` keep their places within a row. */
mproof_status mproof_table_excerpt(struct mproof_result_table *table,
                                   const struct mproof_excerpt *excerpt,
                                   struct mproof_result_table **out);

/* The few columns that a paper's table has unless others are asked for. */
const char *const *mproof_usual_columns(const struct mproof_result_table *table);

/* Figures are rounded. `whole`, of which `table` is an excerpt, tells which are estimates. */
void mproof_markdown_table(FILE *out, struct mproof_result_table *table,
                           const struct mproof_result_table *whole);
void mproof_latex_table(FILE *out, struct mproof_result_table *table,
                        const struct mproof_result_table *whole);
