/* The nested lists of fields that describe a table. */
#pragma once

#include "viz_export/data/tables.h"

/* A column, or, with `group` set, the columns of a member that is itself a struct. */
struct mproof_field {
    const char *name; /* a group's is put before those of its columns; NULL ends a list */
    size_t offset;
    enum mproof_cell_kind kind;
    const struct mproof_field *group;
};

/* Stands, in a list, for the events that the user named; each profile has its own. */
extern const struct mproof_field mproof_extra_event_fields[];

/* Fills its `columns` from its `fields`. */
void mproof_table_add_columns(struct mproof_result_table *table);
