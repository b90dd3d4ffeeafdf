/* Results as plain text, to be read at a glance. */
#pragma once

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

void mproof_print_analysis(const struct mproof_page *page, const struct mproof_analysis *analysis);
void mproof_print_comparison(const struct mproof_page *page,
                             const struct mproof_comparison *comparison);

/* The rest is for the files behind this header. */

/* A small roofline and balance bars. Writes nothing unless `out` is a terminal. */
void mproof_terminal_charts(FILE *out, const struct mproof_analysis *analysis);

/* Node types, nodes, phases, code and MPI calls. */
void mproof_print_tables(const struct mproof_page *page, const struct mproof_analysis *analysis);

void mproof_print_dependences(const struct mproof_page *page,
                              const struct mproof_analysis *analysis);
void mproof_print_kernels(const struct mproof_page *page, const struct mproof_analysis *analysis);
void mproof_print_call_tree(const struct mproof_page *page, const struct mproof_analysis *analysis);

/* A name too long for its column is shortened, and if that is not enough gets a line of its own. */
void mproof_print_name(const struct mproof_page *page, int indent, const char *name, int width);
/* Where phases and routines lose time outside MPI. Nothing if they lose little. */
void mproof_print_time_split(const struct mproof_page *page,
                             const struct mproof_analysis *analysis);

/* A library's name without its suffix and version, cut to so many bytes. */
const char *mproof_library_within(const char *library, int width);

/* A wrapped paragraph whose label takes `indent` columns. Nothing if `text` is NULL. */
void mproof_print_paragraph(const struct mproof_page *page, const char *label, int indent,
                            const char *text);

/* One line, however long the text. */
void mproof_print_line(const struct mproof_page *page, const char *label, const char *text);

/* Nothing if there are no items. */
void mproof_print_list(const struct mproof_page *page, const char *title, const char *const *items,
                       size_t count);

/* Says how many rows a table left out, if any. */
void mproof_print_rest(const struct mproof_page *page, size_t shown, size_t count);
