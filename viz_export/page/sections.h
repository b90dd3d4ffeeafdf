/* The report: one HTML page that needs no network. */
#ifndef MPROOF_PAGE_SECTIONS_H
#define MPROOF_PAGE_SECTIONS_H

#include "viz_export/scene/scene.h"

struct mproof_report {
    struct mproof_runs runs;
    bool with_source;
    const char *source_folder; /* the only place to look for source files; NULL: where recorded */
};

/* The caller checks the stream for errors. */
void mproof_report_write(FILE *out, const struct mproof_report *report);

/* The parts of the page. Each writes nothing if the run has nothing for it. */
void mproof_page_answers(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_warnings(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_findings(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_rooflines(FILE *out, struct mproof_runs runs);

void mproof_page_comparison(FILE *out, const struct mproof_comparison *comparison);
void mproof_page_work_tables(FILE *out, const struct mproof_report *report);
void mproof_page_node_tables(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_mpi_tables(FILE *out, const struct mproof_analysis *analysis);

/* The lines around a function or loop, folded, if the profile says where they are. */
void mproof_page_source(FILE *out, const struct mproof_code *code, const char *folder);

#endif
