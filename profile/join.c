/* Joins parts: types, roofs, phases and points merge, and all other rows are appended. */
#include "profile/join.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/phase_parents.h"
#include "profile/rows.h"

static bool same_job(const struct mproof_profile *whole, const struct mproof_profile *part,
                     struct mproof_refusal *why)
{
    const char *job = mproof_profile_text(whole, whole->job),
               *other = mproof_profile_text(part, part->job);
    if (strcmp(job, other) != 0)
        return mproof_refuse(
            why,
            "is from a different job (%.60s, not %.60s); mproof compare sets runs side by side",
            other, job);
    return whole->world_size == part->world_size ||
           mproof_refuse(why, "is from a different job (of %u ranks, not %u)", part->world_size,
                         whole->world_size);
}

static bool resolve_overlap(const struct mproof_join *join, struct mproof_profile *part,
                            enum mproof_overlap overlap, struct mproof_refusal *why)
{
    bool *known = mproof_allocate(part->nodes.count, sizeof(*known));
    uint32_t repeated = MPROOF_NO_ROW;
    for (size_t i = part->ranks.count; i-- > 0;)
        if (join->has_rank[part->ranks.rows[i].rank]) {
            known[part->ranks.rows[i].node] = true;
            repeated = part->ranks.rows[i].rank;
        }
    mproof_rows_remove(part, MPROOF_TABLE_nodes, known);
    free(known);
    return repeated == MPROOF_NO_ROW || overlap == MPROOF_OVERLAP_IS_OLDER ||
           mproof_refuse(why, "holds rank %u, and so does a file before it", repeated);
}

static mproof_text adopt_text(struct mproof_profile *whole, const struct mproof_profile *part,
                              mproof_text *map, mproof_text text)
{
    if (text && !map[text])
        map[text] = mproof_profile_intern(whole, mproof_profile_text(part, text));
    return map[text];
}

/* The job is described by the part with its lowest rank, which matters when programs differ. */
static void adopt_texts(struct mproof_profile *whole, struct mproof_profile *part, bool leads)
{
    mproof_text *map = mproof_allocate(part->strings->count, sizeof(*map));
    for (int i = 0; i < MPROOF_JOB_TEXTS; i++)
        if (*mproof_job_text(part, i) && (leads || !*mproof_job_text(whole, i)))
            *mproof_job_text(whole, i) = adopt_text(whole, part, map, *mproof_job_text(part, i));
    for (int id = 0; id < MPROOF_TABLE_COUNT; id++) {
        const struct mproof_table_schema *schema = &mproof_schema[id];
        const struct mproof_table *table = mproof_table_of(part, id);
        for (const struct mproof_column *column = schema->columns;
             column < schema->columns + schema->column_count; column++)
            for (size_t row = 0; column->kind == MPROOF_COLUMN_TEXT && row < table->count; row++) {
                mproof_text *cell = mproof_cell(table->rows + row * schema->row_bytes, column);
                *cell = adopt_text(whole, part, map, *cell);
            }
    }
    free(map);
}

static bool has_merging_rows(enum mproof_table_id id)
{
    return id == MPROOF_TABLE_types || id == MPROOF_TABLE_roofs || id == MPROOF_TABLE_phases ||
           id == MPROOF_TABLE_points;
}

/* The row of the whole that a row of the part will become. */
static uint32_t place_of(struct mproof_join *join, enum mproof_table_id id, char *row, size_t index)
{
    if (!has_merging_rows(id))
        return (uint32_t)(mproof_table_of(join->whole, id)->count + index);
    if (id != MPROOF_TABLE_roofs)
        return mproof_keys_number(&join->keys[id], mproof_cell(row, mproof_schema[id].columns),
                                  sizeof(mproof_text));
    const struct mproof_roof_row *roof = (const struct mproof_roof_row *)row;
    char *key = mproof_format("%u %u %s", roof->type, roof->roof.cores, roof->roof.name);
    uint32_t place = mproof_keys_number(&join->keys[id], key, strlen(key));
    free(key);
    return place;
}

/* Nodes of one type each measure its roofs. The user's figure wins, then the best clean one. */
static bool is_better_roof(const struct mproof_roof *roof, const struct mproof_roof *other)
{
    static const int trust[] = {
        [MPROOF_ROOF_DISTURBED] = 0, [MPROOF_ROOF_MEASURED] = 1, [MPROOF_ROOF_CUSTOM] = 2};
    return roof->origin == other->origin ? roof->rate > other->rate
                                         : trust[roof->origin] > trust[other->origin];
}

static void adopt_table(struct mproof_join *join, struct mproof_profile *part,
                        enum mproof_table_id id)
{
    struct mproof_table *from = mproof_table_of(part, id), *to = mproof_table_of(join->whole, id);
    if (!to->rows &&
        !has_merging_rows(id)) { /* so one large profile is neither copied nor walked */
        *to = *from;
        *from = (struct mproof_table){0};
        return;
    }
    size_t row_bytes = mproof_schema[id].row_bytes;
    uint32_t *places = mproof_allocate(from->count, sizeof(*places));
    bool has_moved = false;
    for (size_t i = 0; i < from->count; i++) {
        places[i] = place_of(join, id, from->rows + i * row_bytes, i);
        has_moved |= places[i] != i;
    }
    if (has_moved)
        mproof_rows_redirect(part, id, places);

    to->rows = mproof_reserve(to->rows, &to->capacity, to->count + from->count, row_bytes);
    for (size_t i = 0; i < from->count; i++) {
        char *row = from->rows + i * row_bytes, *place = to->rows + places[i] * row_bytes;
        bool is_new = places[i] == to->count;
        if (is_new ||
            (id == MPROOF_TABLE_roofs && is_better_roof(&((struct mproof_roof_row *)row)->roof,
                                                        &((struct mproof_roof_row *)place)->roof)))
            memcpy(place, row, row_bytes);
        to->count += is_new;
    }
    for (size_t i = 0; id == MPROOF_TABLE_phases && i < from->count; i++) {
        join->whole->phases.rows[places[i]].shares_inner |= part->phases.rows[i].shares_inner;
        MPROOF_MEET_PARENT(join->whole->phases.rows, places[i], part->phases.rows[i].parent,
                           MPROOF_NO_ROW);
    }
    free(places);
}

bool mproof_join_add(struct mproof_join *join, struct mproof_profile *part,
                     enum mproof_overlap overlap, struct mproof_refusal *why)
{
    if (!join->whole) {
        join->whole = mproof_profile_new();
        join->whole->job = mproof_profile_intern(join->whole, mproof_profile_text(part, part->job));
        join->whole->world_size = part->world_size;
        join->has_rank = mproof_allocate(part->world_size, sizeof(*join->has_rank));
    }
    bool fits = same_job(join->whole, part, why) && resolve_overlap(join, part, overlap, why);
    if (fits && part->ranks.count) {
        adopt_texts(join->whole, part, !memchr(join->has_rank, true, part->ranks.rows[0].rank));
        for (size_t i = 0; i < part->ranks.count; i++)
            join->has_rank[part->ranks.rows[i].rank] = true;
        for (int id = 0; id < MPROOF_TABLE_COUNT; id++)
            adopt_table(join, part, id);
        join->parts++;
    }
    mproof_profile_free(part);
    return fits;
}

struct mproof_profile *mproof_join_finish(struct mproof_join *join)
{
    struct mproof_profile *whole = join->whole;
    if (join->parts > 1) {
        mproof_rows_prefer_marked_phases(whole);
        mproof_rows_order(whole);
    }
    for (int id = 0; id < MPROOF_TABLE_COUNT; id++)
        mproof_keys_clear(&join->keys[id]);
    free(join->has_rank);
    *join = (struct mproof_join){0};
    return whole;
}
