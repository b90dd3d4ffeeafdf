/* Renumbers, removes and sorts rows. */
#include "profile/rows.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static bool refers_to(const struct mproof_column *column, enum mproof_table_id table)
{
    return column->kind == MPROOF_COLUMN_ROW && column->detail == table;
}

void mproof_rows_redirect(struct mproof_profile *profile, enum mproof_table_id table,
                          const uint32_t *map)
{
    for (int id = 0; id < MPROOF_TABLE_COUNT; id++) {
        const struct mproof_table_schema *schema = &mproof_schema[id];
        const struct mproof_table *referrer = mproof_table_of(profile, id);
        for (size_t c = 0; c < schema->column_count; c++) {
            if (!refers_to(&schema->columns[c], table))
                continue;
            for (size_t row = 0; row < referrer->count; row++) {
                uint32_t *cell =
                    mproof_cell(referrer->rows + row * schema->row_bytes, &schema->columns[c]);
                if (*cell != MPROOF_NO_ROW)
                    *cell = map[*cell];
            }
        }
    }
}

static bool is_orphan(const struct mproof_table_schema *schema, char *row)
{
    for (size_t c = 0; c < schema->column_count; c++)
        if (schema->columns[c].kind == MPROOF_COLUMN_ROW && !schema->columns[c].optional &&
            *mproof_cell(row, &schema->columns[c]) == MPROOF_NO_ROW)
            return true;
    return false;
}

/* Removes the marked rows of one table or, with no marks, those whose owner has gone. */
static void compact(struct mproof_profile *profile, enum mproof_table_id id, const bool *removed)
{
    const struct mproof_table_schema *schema = &mproof_schema[id];
    struct mproof_table *table = mproof_table_of(profile, id);
    uint32_t *map = mproof_allocate(table->count, sizeof(*map));
    uint32_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        char *row = table->rows + i * schema->row_bytes;
        map[i] = (removed ? removed[i] : is_orphan(schema, row)) ? MPROOF_NO_ROW : kept++;
        if (map[i] < i)
            memcpy(table->rows + map[i] * schema->row_bytes, row, schema->row_bytes);
    }
    table->count = kept;
    mproof_rows_redirect(profile, id, map);
    free(map);
}

void mproof_rows_remove(struct mproof_profile *profile, enum mproof_table_id table,
                        const bool *removed)
{
    if (!memchr(removed, true, mproof_table_of(profile, table)->count))
        return;
    /* A row belongs only to rows of earlier tables, so one pass finds all orphans. */
    compact(profile, table, removed);
    for (int id = (int)table + 1; id < MPROOF_TABLE_COUNT; id++)
        compact(profile, id, NULL);
}

void mproof_rows_prefer_marked_phases(struct mproof_profile *profile)
{
    bool *automatic = mproof_allocate(profile->phases.count, sizeof(*automatic));
    for (size_t i = 0; i < profile->phases.count; i++)
        automatic[i] = profile->phases.rows[i].automatic;
    if (memchr(automatic, false, profile->phases.count))
        mproof_rows_remove(profile, MPROOF_TABLE_phases, automatic);
    free(automatic);
}

/* Moves row i to map[i] in place, because the largest table is most of the memory in use. */
static void permute(struct mproof_profile *profile, enum mproof_table_id id, uint32_t *map)
{
    mproof_rows_redirect(profile, id, map);
    struct mproof_table *table = mproof_table_of(profile, id);
    size_t row_bytes = mproof_schema[id].row_bytes;
    char *spare = mproof_allocate(1, row_bytes);
    for (uint32_t i = 0; i < table->count; i++)
        while (map[i] != i) {
            uint32_t target = map[i];
            memcpy(spare, table->rows + target * row_bytes, row_bytes);
            memcpy(table->rows + target * row_bytes, table->rows + i * row_bytes, row_bytes);
            memcpy(table->rows + i * row_bytes, spare, row_bytes);
            map[i] = map[target];
            map[target] = target;
        }
    free(spare);
}

/* A stable counting sort by the first column, whose values lie below `limit`. */
static void sort_by_first_column(struct mproof_profile *profile, enum mproof_table_id id,
                                 size_t limit)
{
    const struct mproof_table_schema *schema = &mproof_schema[id];
    const struct mproof_table *table = mproof_table_of(profile, id);
    uint32_t *map = mproof_allocate(table->count, sizeof(*map));
    bool sorted = true;
    for (size_t i = 0; i < table->count; i++) {
        map[i] = *mproof_cell(table->rows + i * schema->row_bytes, schema->columns);
        sorted = sorted && (i == 0 || map[i - 1] <= map[i]);
    }
    if (!sorted) {
        uint32_t *next = mproof_allocate(limit + 1, sizeof(*next));
        for (size_t i = 0; i < table->count; i++)
            next[map[i] + 1]++;
        for (size_t key = 1; key < limit; key++)
            next[key] += next[key - 1];
        for (size_t i = 0; i < table->count; i++)
            map[i] = next[map[i]]++;
        free(next);
        permute(profile, id, map);
    }
    free(map);
}

static void order_nodes(struct mproof_profile *profile)
{
    uint32_t *map = mproof_allocate(profile->nodes.count, sizeof(*map));
    memset(map, 0xff, profile->nodes.count * sizeof(*map));
    uint32_t placed = 0;
    for (size_t i = 0; i < profile->ranks.count; i++)
        if (map[profile->ranks.rows[i].node] == MPROOF_NO_ROW)
            map[profile->ranks.rows[i].node] = placed++;
    if (placed == profile->nodes.count)
        permute(profile, MPROOF_TABLE_nodes, map);
    free(map);
}

void mproof_rows_order(struct mproof_profile *profile)
{
    sort_by_first_column(profile, MPROOF_TABLE_ranks, profile->world_size);
    order_nodes(profile);
    sort_by_first_column(profile, MPROOF_TABLE_rank_phases, profile->ranks.count);
    sort_by_first_column(profile, MPROOF_TABLE_arrivals, profile->ranks.count);
    sort_by_first_column(profile, MPROOF_TABLE_node_phases, profile->nodes.count);
}
