/* Turns a record's values into a profile's. */
#include "agent/part_builder.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

enum {
    LONGEST_TEXT = 16384
};

double mproof_part_seconds(const struct mproof_part_builder *builder, int64_t ticks)
{
    return mproof_storable_seconds(fmax(0, (double)ticks) * builder->seconds_per_tick);
}

void mproof_part_add_counts(double *sums, int count, const struct mproof_counts *counts,
                            mproof_metric_set known)
{
    for (int metric = 0; metric < count; metric++)
        sums[metric] +=
            known & MPROOF_METRIC_BIT(metric) ? fmax(0, (double)counts->of[metric]) : NAN;
}

mproof_text mproof_part_text(struct mproof_part_builder *builder,
                             const struct mproof_record *record, mproof_record_string string)
{
    uint32_t room = MPROOF_RECORD_TEXT_BYTES - mproof_at_most(string, MPROOF_RECORD_TEXT_BYTES);
    char *copy = mproof_format("%.*s", (int)mproof_at_most(room, LONGEST_TEXT),
                               mproof_record_text(record, string));
    mproof_text text = mproof_profile_intern(builder->part, copy);
    free(copy);
    return text;
}

struct mproof_object *mproof_part_object(struct mproof_part_builder *builder,
                                         const struct mproof_record *record,
                                         struct mproof_place place)
{
    if (place.object >= MPROOF_RECORD_OBJECTS)
        return mproof_symbols_open("", 0);
    const struct mproof_record_object *object = &record->objects[place.object];
    mproof_text path = mproof_part_text(builder, record, object->path);
    return mproof_symbols_open(mproof_profile_text(builder->part, path), object->modified_ns);
}

void mproof_part_warn(struct mproof_profile *part, const char *text, uint32_t rank)
{
    mproof_text interned = mproof_profile_intern(part, text);
    size_t row = 0;
    while (row < part->warnings.count && part->warnings.rows[row].text != interned)
        row++;
    if (row == part->warnings.count)
        *mproof_profile_add_warning(part) =
            (struct mproof_warning_row){.text = interned, .first_rank = rank};
    part->warnings.rows[row].ranks += rank != MPROOF_NO_ROW;
}
