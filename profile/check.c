/* Checks a profile's values and the relations between its rows. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "profile/keys.h"
#include "profile/rows.h"

bool mproof_refuse(struct mproof_refusal *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof(why->text), format, arguments);
    va_end(arguments);
    return false;
}

/* What is wrong with a cell; NULL if nothing is. */
static inline const char *fault_of(const struct mproof_profile *profile,
                                   const struct mproof_column *column, char *row)
{
    const void *cell = row + column->offset;
    uint32_t number = *mproof_cell(row, column);
    if (column->optional && column->kind != MPROOF_COLUMN_REAL && number == column->unknown)
        return NULL;
    switch (column->kind) {
    case MPROOF_COLUMN_NUMBER:
        return number > column->detail ? "is out of range" : NULL;
    case MPROOF_COLUMN_RANK:
        return number >= profile->world_size ? "is not a rank of the job" : NULL;
    case MPROOF_COLUMN_TEXT:
        return number >= profile->strings->count ? "names a text that does not exist" : NULL;
    case MPROOF_COLUMN_ROW:
        return number >= mproof_table_of(profile, column->detail)->count
                   ? "names a row that does not exist"
                   : NULL;
    case MPROOF_COLUMN_REAL: {
        double real = *(const double *)cell;
        if (isnan(real))
            return column->optional ? NULL : "is not a number";
        return real < 0 ? "is negative" : real > MPROOF_LARGEST_FIGURE ? "is absurdly large" : NULL;
    }
    case MPROOF_COLUMN_CHARACTERS:
        return memchr(cell, 0, column->detail) ? NULL : "is too long";
    case MPROOF_COLUMN_ADDRESS:
        break;
    }
    return NULL;
}

bool mproof_check_rows(const struct mproof_profile *profile, enum mproof_table_id table,
                       size_t first, size_t count, struct mproof_refusal *why)
{
    const struct mproof_table_schema *schema = &mproof_schema[table];
    char *rows = mproof_table_of(profile, table)->rows;
    for (size_t c = 0; c < schema->column_count; c++) {
        const struct mproof_column column = schema->columns[c];
        for (size_t row = first; row < first + count; row++) {
            const char *fault = fault_of(profile, &column, rows + row * schema->row_bytes);
            if (fault)
                return mproof_refuse(why, "is damaged: %s in row %zu of %s %s", column.name, row,
                                     schema->name, fault);
        }
    }
    return true;
}

/*
 * The first row whose value in a column, below `limit`, has come before; else the number of rows.
 * A column other than the first is compared only among rows that agree in the first, by which the
 * table must then be sorted.
 */
static size_t find_repeat(const struct mproof_profile *profile, enum mproof_table_id id, int column,
                          size_t limit)
{
    const struct mproof_table *table = mproof_table_of(profile, id);
    const struct mproof_table_schema *schema = &mproof_schema[id];
    uint32_t *seen_in = mproof_allocate(limit, sizeof(*seen_in));
    size_t row = 0;
    for (; row < table->count; row++) {
        char *cells = table->rows + row * schema->row_bytes;
        uint32_t group = 1 + (column ? *mproof_cell(cells, schema->columns) : 0);
        uint32_t value = *mproof_cell(cells, &schema->columns[column]);
        if (seen_in[value] == group)
            break;
        seen_in[value] = group;
    }
    free(seen_in);
    return row;
}

/* The name is the first column of the tables whose rows are joined by it. */
static bool names_differ(const struct mproof_profile *profile, enum mproof_table_id id,
                         struct mproof_refusal *why)
{
    size_t row = find_repeat(profile, id, 0, profile->strings->count);
    return row == mproof_table_of(profile, id)->count ||
           mproof_refuse(why, "is damaged: row %zu of %s repeats a name", row,
                         mproof_schema[id].name);
}

/* Each walk towards the root marks its way, and ends at the first phase that has a mark. */
static bool phases_form_a_tree(const struct mproof_profile *profile, struct mproof_refusal *why)
{
    uint32_t *walk = mproof_allocate(profile->phases.count, sizeof(*walk));
    bool circular = false;
    for (uint32_t start = 0; start < profile->phases.count && !circular; start++) {
        uint32_t phase = start;
        for (; phase != MPROOF_NO_ROW && !walk[phase]; phase = profile->phases.rows[phase].parent)
            walk[phase] = start + 1;
        circular = phase != MPROOF_NO_ROW && walk[phase] == start + 1;
    }
    free(walk);
    return !circular || mproof_refuse(why, "is damaged: a phase lies inside itself");
}

static bool ranks_fill_nodes(const struct mproof_profile *profile, struct mproof_refusal *why)
{
    const struct mproof_rank_row *ranks = profile->ranks.rows;
    if (!profile->ranks.count)
        return mproof_refuse(why, "is damaged: it holds no ranks");
    for (size_t i = 1; i < profile->ranks.count; i++)
        if (ranks[i].rank == ranks[i - 1].rank)
            return mproof_refuse(why, "is damaged: it holds rank %u twice", ranks[i].rank);

    bool *filled = mproof_allocate(profile->nodes.count, sizeof(*filled));
    for (size_t i = 0; i < profile->ranks.count; i++)
        filled[ranks[i].node] = true;
    bool all = !memchr(filled, false, profile->nodes.count);
    free(filled);
    return all || mproof_refuse(why, "is damaged: a node has no ranks");
}

/* For a table that begins with an owner and a phase, and is in order of its owners. */
static bool phases_differ(const struct mproof_profile *profile, enum mproof_table_id id,
                          struct mproof_refusal *why)
{
    const struct mproof_table_schema *schema = &mproof_schema[id];
    return find_repeat(profile, id, 1, profile->phases.count) ==
               mproof_table_of(profile, id)->count ||
           mproof_refuse(why, "is damaged: %s holds a phase twice for one %s", schema->name,
                         schema->columns[0].name);
}

bool mproof_check_profile(struct mproof_profile *profile, struct mproof_refusal *why)
{
    mproof_rows_order(profile);
    return ranks_fill_nodes(profile, why) && names_differ(profile, MPROOF_TABLE_types, why) &&
           names_differ(profile, MPROOF_TABLE_phases, why) && phases_form_a_tree(profile, why) &&
           phases_differ(profile, MPROOF_TABLE_rank_phases, why) &&
           phases_differ(profile, MPROOF_TABLE_node_phases, why);
}
