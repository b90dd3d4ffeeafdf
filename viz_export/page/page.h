/* The report: one HTML page that needs no network. */
#ifndef MPROOF_PAGE_H
#define MPROOF_PAGE_H

#include "viz_export/page/report.h"

/* The caller checks the stream for errors. */
void mproof_report_write(FILE *out, const struct mproof_report *report);

#endif
