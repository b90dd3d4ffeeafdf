/* The parts of the page. Each writes nothing if the run has nothing for it. */
#pragma once

#include <jansson.h>

#include "viz_export/charts/charts.h"
#include "viz_export/export.h"

void mproof_page_warnings(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_answers(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_findings(FILE *out, const struct mproof_export *report);
void mproof_page_roofline(FILE *out, struct mproof_runs runs);
void mproof_page_verdicts(FILE *out, const struct mproof_comparison *comparison);
void mproof_page_comparison(FILE *out, const struct mproof_comparison *comparison);
void mproof_page_hot_spots(FILE *out, const struct mproof_export *report);
void mproof_page_call_tree(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_balance(FILE *out, const struct mproof_analysis *analysis);
void mproof_page_mpi(FILE *out, const struct mproof_analysis *analysis);

/* Writes a clause of the summary, if there is one, as a sentence. */
void mproof_page_sentence(FILE *out, const char *clause);

/* A chart at its usual width and at those for smaller screens, of which the script shows one. */
void mproof_page_chart(FILE *out, const char *id, mproof_chart *draw,
                       const struct mproof_analysis *analysis);
void mproof_page_scaling_chart(FILE *out, const struct mproof_comparison *comparison);

/* What the script draws the rooflines and the list of roofs from. The caller owns it. */
json_t *mproof_page_data(struct mproof_runs runs);

/* The lines around a function or loop, folded, if the profile says where they are. */
void mproof_page_source(FILE *out, const struct mproof_code *code, const char *folder);
