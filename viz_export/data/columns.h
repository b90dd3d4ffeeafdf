/* How the columns of a table are written down. */
#ifndef MPROOF_COLUMNS_H
#define MPROOF_COLUMNS_H

#include "merge/comparison/changes.h"

enum mproof_cell_kind {
    MPROOF_CELL_NUMBER, /* double; NaN if unknown */
    MPROOF_CELL_TEXT,   /* const char *; NULL if unknown */
    MPROOF_CELL_FLAG,   /* bool */
    MPROOF_CELL_ROOFS,  /* struct mproof_ceilings; flat formats have the "roofs" table instead */
};

/* A column, or, with `group` set, the columns of a member that is itself a struct. */
struct mproof_field {
    const char *name; /* a group's is put before those of its columns; NULL ends a list */
    size_t offset;
    enum mproof_cell_kind kind;
    const struct mproof_field *group;
};

struct mproof_flat_roof {
    const char *type, *name, *origin;
    double cores, gflops, gbytes_per_s, spread;
};

struct mproof_flat_message {
    double from, to, messages, bytes;
};

struct mproof_flat_count {
    const char *name, *unit, *meaning;
    double count;
};

struct mproof_flat_thread {
    double rank, thread, busy_seconds, wait_seconds, flops, l1_bytes, dram_bytes;
};

/* One list for each kind of row. */
extern const struct mproof_field mproof_job_fields[], mproof_type_fields[], mproof_node_fields[],
    mproof_rank_fields[], mproof_phase_fields[], mproof_type_phase_fields[],
    mproof_rank_phase_fields[], mproof_code_fields[], mproof_point_fields[], mproof_mpi_fields[],
    mproof_site_fields[], mproof_series_fields[], mproof_node_series_fields[],
    mproof_advice_fields[], mproof_roof_fields[], mproof_message_fields[], mproof_count_fields[],
    mproof_thread_fields[], mproof_warning_fields[], mproof_change_fields[];

/* Stands, in a list, for the events that the user named; each profile has its own. */
extern const struct mproof_field mproof_extra_event_fields[];

#endif
