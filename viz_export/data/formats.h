/* Results in the formats of other tools. The caller checks the stream for errors. */
#ifndef MPROOF_FORMATS_H
#define MPROOF_FORMATS_H

#include "viz_export/data/tables.h"
#include "viz_export/scene/scene.h"

/* RFC 4180, with a header; an unknown figure is an empty field. */
void mproof_csv_table(FILE *out, struct mproof_result_table *table);

/* A script that holds its own data. */
void mproof_gnuplot_roofline(FILE *out, const struct mproof_scene *scene);

/* The time series as counters in Chrome's trace event format, which Perfetto opens. */
void mproof_trace_series(FILE *out, const struct mproof_analysis *analysis);

#endif
