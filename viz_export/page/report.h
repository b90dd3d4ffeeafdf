/* What a page shows. */
#ifndef MPROOF_PAGE_REPORT_H
#define MPROOF_PAGE_REPORT_H

#include "viz_export/scene/scene.h"

struct mproof_report {
    struct mproof_runs runs;
    bool with_source;
    const char
        *source_folder; /* the only place to look for source files; NULL for their recorded paths */
};

#endif
