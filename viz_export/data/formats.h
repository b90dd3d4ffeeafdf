/* Results in the formats of other tools. The caller checks the stream for errors. */
#pragma once

#include "viz_export/data/tables.h"
#include "viz_export/scene/scene.h"

/* JSON is written as a stream: a large job's would not fit in memory as a tree. */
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

/* RFC 4180, with a header; an unknown figure is an empty field. */
void mproof_csv_table(FILE *out, struct mproof_result_table *table);

/* A script that holds its own data. A side of 0 is left to it. */
void mproof_gnuplot_roofline(FILE *out, const struct mproof_scene *scene, struct mproof_xy size);

/* The time series as counters in Chrome's trace event format, which Perfetto opens. */
void mproof_trace_series(FILE *out, const struct mproof_analysis *analysis);

/* The call tree as the folded stacks that flame-graph tools read. */
void mproof_folded_stacks(FILE *out, const struct mproof_analysis *analysis);
