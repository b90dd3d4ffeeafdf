/* The page's sortable tables, each made from a list of columns. */
#pragma once

#include "viz_export/export.h"

enum {
    MPROOF_MOST_ROWS = 400 /* which bounds the page's size */
};

enum mproof_look {
    MPROOF_AS_TEXT,  /* const char *, which the search looks through */
    MPROOF_AS_NAME,  /* the same for what the row is about; it is shortened and may become a link */
    MPROOF_AS_WORDS, /* const char *, which the search passes over */
    MPROOF_AS_NUMBER,
    MPROOF_AS_RANK,
    MPROOF_AS_COUNT,
    MPROOF_AS_BYTES,
    MPROOF_AS_SECONDS,
    MPROOF_AS_PERCENT,
    MPROOF_AS_METER,
    MPROOF_AS_OWN_SECONDS, /* these four show a figure of a struct mproof_dot */
    MPROOF_AS_GFLOPS,
    MPROOF_AS_INTENSITY,
    MPROOF_AS_ROOF,
};

struct mproof_page_column {
    const char *title; /* NULL ends the list */
    const char *basis; /* under the title: whether it is a sum, a mean or the most; may be NULL */
    const char *meaning;
    enum mproof_look look;
    size_t offset;
    void (*write)(FILE *out, const void *row); /* instead: the whole cell */
};

// clang-format off
#define MPROOF_RATE_COLUMNS(basis, dot_offset)                                                     \
    {"GFLOP/s", basis, "Floating-point operations over the time, in billions a second. A ± is "    \
     "the error of their count; a sampled time (~) adds its own.",                                 \
     MPROOF_AS_GFLOPS, .offset = (dot_offset)},                                                    \
    {"FLOP/B", "of DRAM", "Arithmetic intensity: all its FLOPs over all its bytes to and from "    \
     "memory. Unknown for work that stays in cache.", MPROOF_AS_INTENSITY, .offset = (dot_offset)},\
    {"Nearest roof", NULL, "How much it reaches of the roof that limits it first.",                \
     MPROOF_AS_ROOF, .offset = (dot_offset)}
// clang-format on

struct mproof_page_table {
    const char *id; /* its rows are "<id>-<row>" to the roofline and the findings */
    const char *title;
    const struct mproof_page_column *columns;
    const void *rows;
    size_t row_bytes, count;
    const size_t *order; /* NULL for that of the rows */
    const bool *chosen; /* for each row, whether it is shown; NULL for the first MPROOF_MOST_ROWS */
    bool has_dots;      /* rows begin with a dot, which says whether their times are sampled */
    bool is_work;       /* and the filters of share and code apply to them */
    const char *note;   /* may be NULL */
    const char *excerpt_of; /* NULL, or the id of an earlier table whose rows and dots it shares */
    /* Writes what stands under a row's name; may be NULL. */
    void (*under_name)(FILE *out, const void *row, const struct mproof_export *report);
    const struct mproof_export *report;
};

#define MPROOF_ROWS_OF(list) \
    .rows = (list).rows, .row_bytes = sizeof(*(list).rows), .count = (list).count

/* Writes nothing for a table without rows. */
void mproof_page_table(FILE *out, const struct mproof_page_table *table);

/* The cell that MPROOF_AS_NAME writes. */
void mproof_page_name(FILE *out, const char *name);

/* Opens a cell of words that sorts by `value`. `details`, if not NULL, show on hover. */
void mproof_page_open_cell(FILE *out, double value, const char *details);

/* A bar cut into shares, which take the page's first colours in turn. */
void mproof_page_shares(FILE *out, const double *shares, size_t count);
