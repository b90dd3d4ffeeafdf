/* The tables of a profile as data, so that writing, checking and joining are each written once. */
#pragma once

#include "profile/file.h"

enum {
    MPROOF_FORMAT_VERSION = 2, /* docs/format.md says when it must rise */
    MPROOF_MOST_RANKS = 1 << 24,
    MPROOF_JOB_TEXTS = 4 + MPROOF_EXTRA_COUNT,
};

/* No sum of a job's figures can overflow while each is below this. */
#define MPROOF_LARGEST_FIGURE 1e30

#define MPROOF_TABLE_ENUMERATOR(row, table) MPROOF_TABLE_##table,
enum mproof_table_id {
    MPROOF_TABLES(MPROOF_TABLE_ENUMERATOR) MPROOF_TABLE_COUNT
};

enum mproof_column_kind {
    MPROOF_COLUMN_NUMBER,     /* uint32_t, at most `detail` */
    MPROOF_COLUMN_RANK,       /* uint32_t, below the world's size */
    MPROOF_COLUMN_TEXT,       /* mproof_text */
    MPROOF_COLUMN_ROW,        /* uint32_t, a row of the table `detail` */
    MPROOF_COLUMN_ADDRESS,    /* uint64_t */
    MPROOF_COLUMN_REAL,       /* double, not negative */
    MPROOF_COLUMN_CHARACTERS, /* char[detail], with a NUL */
};

/*
 * An optional column has a value that means "unknown", which every row gets when a file lacks the
 * column. A column that is added to a released table must be optional.
 */
struct mproof_column {
    const char *name;
    size_t offset;
    enum mproof_column_kind kind;
    uint32_t detail;
    const char *unit;
    bool optional;
    uint32_t unknown; /* that value, for a uint32_t; for a double it is NaN */
};

struct mproof_table_schema {
    const char *name;
    size_t row_bytes, offset; /* the offset is that of the table in a profile */
    const struct mproof_column *columns;
    size_t column_count;
};

extern const struct mproof_table_schema mproof_schema[MPROOF_TABLE_COUNT];

/* Any table of a profile. */
struct __attribute__((may_alias)) mproof_table {
    char *rows;
    size_t count, capacity;
};

struct mproof_table *mproof_table_of(const struct mproof_profile *profile,
                                     enum mproof_table_id table);

static inline uint32_t *mproof_cell(char *row, const struct mproof_column *column)
{
    return (uint32_t *)(row + column->offset);
}

/* The texts that describe the whole job. */
extern const char *const mproof_job_text_names[MPROOF_JOB_TEXTS];
mproof_text *mproof_job_text(const struct mproof_profile *profile, int which);

/* Checks every cell of some rows. The table, and those before it, must have their final counts. */
bool mproof_check_rows(const struct mproof_profile *profile, enum mproof_table_id table,
                       size_t first, size_t count, struct mproof_refusal *why);

/* Checks what must hold between rows, once every cell has passed. It puts the rows in order. */
bool mproof_check_profile(struct mproof_profile *profile, struct mproof_refusal *why);
