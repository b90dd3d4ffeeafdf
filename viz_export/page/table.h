/* Sortable tables for people, made from a list of columns. */
#ifndef MPROOF_PAGE_TABLE_H
#define MPROOF_PAGE_TABLE_H

#include <stdio.h>

#include "merge/results.h"

enum mproof_look {
    MPROOF_AS_TEXT, /* const char * */
    MPROOF_AS_NUMBER,
    MPROOF_AS_COUNT,
    MPROOF_AS_BYTES,
    MPROOF_AS_SECONDS,
    MPROOF_AS_PERCENT,
    MPROOF_AS_METER,
    MPROOF_AS_OWN_SECONDS, /* these three show a figure of a struct mproof_dot */
    MPROOF_AS_GFLOPS,
    MPROOF_AS_INTENSITY,
};

struct mproof_page_column {
    const char *title; /* NULL ends the list */
    enum mproof_look look;
    size_t offset;
    void (*write)(FILE *out, const void *row, const void *context); /* instead: the whole cell */
};

struct mproof_page_table {
    const char *id, *title;
    const struct mproof_page_column *columns;
    bool has_dots; /* rows begin with a dot, which the roofline names "<id>-<row>" */
    const void *rows;
    size_t row_bytes, count;
    const size_t *chosen; /* the rows to show; NULL for the first ones */
    size_t shown;
    const void *context;
};

#define MPROOF_ROWS_OF(list) \
    .rows = (list).rows, .row_bytes = sizeof(*(list).rows), .count = (list).count

/* Writes nothing for a table without rows. */
void mproof_page_table(FILE *out, const struct mproof_page_table *table);

/* Opens a cell that sorts by `value`. */
void mproof_page_cell(FILE *out, const char *css_class, double value);

/* A bar cut into shares, which take the page's first colours in turn. */
void mproof_page_shares(FILE *out, const double *shares, size_t count);

#endif
