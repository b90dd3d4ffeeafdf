/* Results as plain text, to be read at a glance. */
#ifndef MPROOF_PRINT_H
#define MPROOF_PRINT_H

#include <stdio.h>

#include "merge/comparison/changes.h"
#include "viz_export/summary.h"

struct mproof_page {
    FILE *out;
    int width;        /* in columns; at least 80 */
    size_t most_rows; /* of each table */
};

/* As wide as the terminal, within reason. */
struct mproof_page mproof_page_for(FILE *out, size_t most_rows);

/* What ran, how fast and how evenly. */
void mproof_print_summary(const struct mproof_page *page, const struct mproof_analysis *analysis);

/* Node types, nodes, phases, code and MPI calls. */
void mproof_print_tables(const struct mproof_page *page, const struct mproof_analysis *analysis);

/* Advice and warnings: last, where they stay on the screen. */
void mproof_print_findings(const struct mproof_page *page, const struct mproof_analysis *analysis);

void mproof_print_comparison(const struct mproof_page *page,
                             const struct mproof_comparison *comparison);

/* For the files behind this header: a wrapped paragraph whose label takes `indent` columns. */
void mproof_print_paragraph(const struct mproof_page *page, const char *label, int indent,
                            const char *format, ...) __attribute__((format(printf, 4, 5)));

/* One line, however long the text. */
void mproof_print_line(const struct mproof_page *page, const char *label, const char *text);

/* Nothing if there are no items. */
void mproof_print_list(const struct mproof_page *page, const char *title, const char *const *items,
                       size_t count);

/*
 * Which of `count` rows to show: those with the largest weights, which lie `stride` bytes apart.
 * The caller frees the result.
 */
bool *mproof_choose_rows(const struct mproof_page *page, const double *first_weight, size_t stride,
                         size_t count);
void mproof_print_rest(const struct mproof_page *page, size_t shown, size_t count);

#endif
