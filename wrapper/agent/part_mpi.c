/* A part's MPI calls, summed over the node by call site, and its messages. */
#include <math.h>

#include "wrapper/agent/part_builder.h"

_Static_assert((int)MPROOF_SITE_BINS == (int)MPROOF_SIZE_BINS, "a record's bins are a profile's");

static struct mproof_location locate(struct mproof_part_builder *builder,
                                     const struct mproof_record *record, struct mproof_place place)
{
    if (!place.object && !place.address)
        return (struct mproof_location){0};
    struct mproof_object *object = mproof_part_object(builder, record, place);
    struct mproof_source_line source = mproof_symbols_line(object, place.address);
    return (struct mproof_location){
        .function = mproof_profile_intern(builder->part,
                                          mproof_symbols_function(object, place.address).name),
        .object = mproof_profile_intern(builder->part, mproof_symbols_object_name(object)),
        .file = mproof_profile_intern(builder->part, source.file),
        .line = source.line,
    };
}

static struct mproof_call_row *row_of_site(struct mproof_part_builder *builder,
                                           const struct mproof_record *record, uint32_t site)
{
    struct {
        mproof_text name;
        struct mproof_location site;
    } key = {mproof_part_text(builder, record, record->sites[site].name),
             locate(builder, record, record->sites[site].place)};
    uint32_t row = mproof_keys_number(&builder->calls, &key, sizeof(key));
    if (row == builder->part->calls.count)
        *mproof_profile_add_call(builder->part) =
            (struct mproof_call_row){.name = key.name, .site = key.site};
    return &builder->part->calls.rows[row];
}

void mproof_part_add_calls(struct mproof_part_builder *builder, const struct mproof_part_rank *rank)
{
    uint32_t count = mproof_at_most(rank->record->site_count, MPROOF_RECORD_SITES);
    for (uint32_t site = 0; site < count; site++) {
        struct mproof_site_reading figures;
        mproof_record_read_site(rank->record, site, rank->now_ticks, &figures);
        if (figures.calls <= 0)
            continue;
        struct mproof_call_row *row = row_of_site(builder, rank->record, site);
        row->calls += (double)figures.calls;
        row->bytes += fmax(0, (double)figures.bytes);
        row->seconds += mproof_part_seconds(builder, figures.ticks);
        row->wait_seconds += mproof_part_seconds(builder, figures.wait_ticks);
        for (int bin = 0; bin < MPROOF_SIZE_BINS; bin++)
            row->sizes[bin] += fmax(0, (double)figures.sizes[bin]);
    }
}

void mproof_part_add_messages(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank)
{
    uint32_t world_size = builder->part->world_size;
    uint32_t count = mproof_at_most(rank->record->message_count, MPROOF_RECORD_MESSAGES);
    for (uint32_t i = 0; i < count; i++) {
        struct mproof_record_message message = rank->record->messages[i];
        if ((uint32_t)message.from >= world_size || (uint32_t)message.to >= world_size ||
            message.messages <= 0)
            continue;
        struct mproof_message_row *row = mproof_profile_add_message(builder->part);
        row->from = (uint32_t)message.from;
        row->to = (uint32_t)message.to;
        row->messages = (double)message.messages;
        row->bytes = fmax(0, (double)message.bytes);
    }
}
