/* Flattens the lists into columns. */
#include "viz_export/data/fields.h"

#include "common/text.h"
#include "merge/workspace.h"

enum {
    LONGEST_EVENT_NAME = 89
};

const struct mproof_field mproof_extra_event_fields[] = {{0}};

static void add_column(struct mproof_result_table *table, const char *name,
                       enum mproof_cell_kind kind, size_t offset)
{
    MPROOF_APPEND(table->columns, ((struct mproof_result_column){name, kind, offset}));
}

static void add_extra_events(struct mproof_result_table *table, const char *prefix, size_t offset)
{
    const struct mproof_analysis *analysis = table->analysis;
    for (size_t i = 0; analysis && i < MPROOF_EXTRA_COUNT; i++) {
        const char *event = mproof_analysis_name(analysis, analysis->profile->extra_events[i]);
        int bytes = mproof_text_whole_bytes(event, LONGEST_EVENT_NAME);
        if (bytes)
            add_column(table, mproof_kept_text("%s%.*s", prefix, bytes, event), MPROOF_CELL_NUMBER,
                       offset + i * sizeof(double));
    }
}

static void add_columns(struct mproof_result_table *table, const struct mproof_field *field,
                        const char *prefix, size_t offset)
{
    for (; field->name; field++) {
        if (field->group == mproof_extra_event_fields)
            add_extra_events(table, field->name, offset + field->offset);
        else if (field->group)
            add_columns(table, field->group, field->name, offset + field->offset);
        else
            add_column(table, mproof_kept_text("%s%s", prefix, field->name), field->kind,
                       offset + field->offset);
    }
}

void mproof_table_add_columns(struct mproof_result_table *table)
{
    add_columns(table, table->fields, "", 0);
}
