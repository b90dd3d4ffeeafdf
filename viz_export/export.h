/* One chart or table in one format. */
#ifndef MPROOF_EXPORT_H
#define MPROOF_EXPORT_H

#include "viz_export/scene/scene.h"

enum mproof_content {
    MPROOF_ANY_CHART,
    MPROOF_ANY_TABLE,
    MPROOF_ROOFLINE_ONLY,
    MPROOF_SERIES_ONLY,
};

struct mproof_export {
    struct mproof_runs runs;
    const char *name; /* of a chart or table; NULL for the format's default */
    enum mproof_scope scope;
    enum mproof_view view;
};

struct mproof_export_format {
    const char *name;
    const char *extensions[3]; /* the usual one first */
    enum mproof_content content;
    bool binary;
    mproof_status (*write)(FILE *out, const struct mproof_export *export); /* NULL if not built */
};

/* Ends with a row that has no name. */
extern const struct mproof_export_format mproof_export_formats[];

/* NULL past the last. */
const char *mproof_chart_name(size_t index);

/* The charts or tables that a format can hold; NULL past the last. */
const char *mproof_export_name(const struct mproof_export_format *format, size_t index);

#endif
