/* The report: one HTML page that needs no network. */
#ifndef MPROOF_PAGE_H
#define MPROOF_PAGE_H

#include "viz_export/scene/scene.h"

struct mproof_report {
    struct mproof_runs runs;

    bool with_source;
    const char *source_folder; /* the only place to look for them; NULL for their recorded paths */
};

/* The caller checks the stream for errors. */
void mproof_report_write(FILE *out, const struct mproof_report *report);

#endif
