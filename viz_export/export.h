/* What the commands write to files: a chart or a table in some format, or the page. */
#pragma once

#include "viz_export/data/excerpt.h"
#include "viz_export/scene/scene.h"

struct mproof_export {
    struct mproof_runs runs;
    const struct mproof_export_format *format;
    const char *name; /* of a chart or table; NULL for the format's default */
    enum mproof_scope scope;
    enum mproof_view view;
    const char *title; /* these are for charts, and may all be 0 */
    struct mproof_xy size;
    struct mproof_range x, y;
    struct mproof_result_table *table, *whole_table; /* see mproof_export_choose_table */
    bool with_source;                                /* these two are for the page */
    const char *source_folder; /* the only place to look for source files; NULL: where recorded */
    const char *filters;       /* for the page: the options that left something out */
    const struct mproof_comparison *of_types; /* for the page: the node types of a mixed run */
};

/* A format has a canvas or a writer of its own; neither, if it was not built. */
struct mproof_export_format {
    const char *name;
    const char *extensions[3]; /* the usual one first */
    struct mproof_canvas (*canvas)(FILE *out);
    void (*write)(FILE *out, const struct mproof_export *export);
    const char *only_chart; /* NULL if it holds any chart, or any table */
    bool holds_tables, binary;
    bool is_narrow; /* for a page of a paper, which has room for few columns */
};

/* Ends with a row that has no name. */
extern const struct mproof_export_format mproof_export_formats[];

/* NULL past the last. */
const char *mproof_chart_name(size_t index);

const char *mproof_export_table_name(size_t index);

/* Whether the runs have that chart or table. Without a name, the format's default. */
bool mproof_export_exists(const struct mproof_export *export);

/* Before a table is written. A failure is reported. */
mproof_status mproof_export_choose_table(struct mproof_export *export,
                                         const struct mproof_excerpt *excerpt);

/* The charts or tables that a format can hold; NULL past the last. */
const char *mproof_export_name(const struct mproof_export_format *format, size_t index);

/* The caller checks the stream for errors. The report is one HTML page that needs no network. */
typedef mproof_status mproof_writer(FILE *out, const struct mproof_export *export);
mproof_writer mproof_export_write, mproof_report_write;
