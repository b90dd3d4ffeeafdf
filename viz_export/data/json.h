/* Results as JSON, written as a stream: a large job's would not fit in memory as a tree. */
#ifndef MPROOF_JSON_H
#define MPROOF_JSON_H

#include <stdio.h>

#include "viz_export/data/tables.h"

void mproof_json_analysis(FILE *out, const struct mproof_analysis *analysis);
void mproof_json_comparison(FILE *out, const struct mproof_comparison *comparison);

/* An array with an object for each row. */
void mproof_json_table(FILE *out, struct mproof_result_table *table);

enum {
    MPROOF_NUMBER_BYTES = 32
};

/*
 * Writes a finite number, with no NUL, and returns its end: whole numbers exactly, others to 12
 * digits. Several times as fast as printf, for tables with millions of cells.
 */
char *mproof_json_number(char *text, double value);

#endif
