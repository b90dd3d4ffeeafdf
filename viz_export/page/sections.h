/* The parts of the page. Each writes nothing if the run has nothing for it. */
#pragma once

#include "viz_export/export.h"

void mproof_page_answers(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_warnings(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_findings(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_rooflines(FILE *out, struct mproof_runs runs);

void mproof_page_comparison(FILE *out, const struct mproof_comparison *comparison);
void mproof_page_work_tables(FILE *out, const struct mproof_export *report);
void mproof_page_node_tables(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_mpi_tables(FILE *out, const struct mproof_analysis *analysis);

/* The lines around a function or loop, folded, if the profile says where they are. */
void mproof_page_source(FILE *out, const struct mproof_code *code, const char *folder);
