/* Opens the results as tables: which rows there are, and where each comes from. */
#include "viz_export/data/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "merge/statistics/roofline.h"
#include "merge/workspace.h"

struct mproof_table_source {
    const struct mproof_analysis *analysis;
    const void *rows; /* with `stride`, for rows that the results hold as they are */
    size_t stride;
    const void *(*make_row)(struct mproof_table_source *source, size_t index); /* for the rest */
    union {
        struct mproof_rank_phase rank_phase;
        struct mproof_flat_roof roof;
        struct mproof_flat_message message;
        struct mproof_flat_count count;
        struct mproof_flat_thread thread;
    } made;
};

static const void *make_rank_phase(struct mproof_table_source *source, size_t index)
{
    source->made.rank_phase = mproof_analysis_rank_phase(source->analysis, index);
    return &source->made;
}

static struct mproof_flat_roof flatten_roof(const struct mproof_roof *roof)
{
    static const char *const origins[] = {
        [MPROOF_ROOF_MEASURED] = "measured",
        [MPROOF_ROOF_DISTURBED] = "disturbed",
        [MPROOF_ROOF_CUSTOM] = "custom",
    };
    bool computes = roof->kind == MPROOF_ROOF_COMPUTE;
    return (struct mproof_flat_roof){
        .name = roof->name,
        .origin = origins[roof->origin],
        .cores = roof->cores,
        .gflops = computes ? roof->rate : NAN,
        .gbytes_per_s = computes ? NAN : roof->rate,
        .spread = roof->origin == MPROOF_ROOF_CUSTOM ? NAN : roof->spread,
    };
}

static const void *make_roof(struct mproof_table_source *source, size_t index)
{
    const struct mproof_type *type = source->analysis->types.rows;
    for (; index >= type->roofs.count; type++)
        index -= type->roofs.count;
    source->made.roof = flatten_roof(&type->roofs.rows[index]);
    source->made.roof.type = type->dot.name;
    return &source->made;
}

static size_t count_roofs(const struct mproof_analysis *analysis)
{
    size_t count = 0;
    for (size_t i = 0; i < analysis->types.count; i++)
        count += analysis->types.rows[i].roofs.count;
    return count;
}

static const void *make_message(struct mproof_table_source *source, size_t index)
{
    const struct mproof_message_row *row = &source->analysis->profile->messages.rows[index];
    source->made.message =
        (struct mproof_flat_message){row->from, row->to, row->messages, row->bytes};
    return &source->made;
}

/* Exact counts need no rows about extrapolation. */
static mproof_metric_set listed_metrics(const struct mproof_analysis *analysis)
{
    mproof_metric_set all = MPROOF_METRIC_BIT(MPROOF_METRIC_COUNT) - 1;
    return analysis->job.dot.flops_estimated ? all : all & ~MPROOF_EXTRAPOLATION_METRICS;
}

static const void *make_count(struct mproof_table_source *source, size_t row)
{
    mproof_metric_set rest = listed_metrics(source->analysis);
    while (row--)
        rest &= rest - 1;
    int index = __builtin_ctzll(rest);
    const struct mproof_metric_info *metric = &mproof_metrics[index];
    source->made.count = (struct mproof_flat_count){metric->name, metric->unit, metric->meaning,
                                                    source->analysis->job.counts[index]};
    return &source->made;
}

static const void *make_thread(struct mproof_table_source *source, size_t index)
{
    const struct mproof_profile *profile = source->analysis->profile;
    const struct mproof_thread_row *row = &profile->threads.rows[index];
    source->made.thread = (struct mproof_flat_thread){
        .rank = source->analysis->ranks.rows[row->rank].rank,
        .thread = row->thread,
        .busy_seconds = row->busy_seconds,
        .wait_seconds = row->wait_seconds,
        .flops = row->counts[MPROOF_FLOPS],
        .l1_bytes = row->counts[MPROOF_L1_BYTES],
        .dram_bytes = mproof_bytes_at(row->counts, MPROOF_LEVEL_DRAM,
                                      profile->ranks.rows[row->rank].dram_source),
    };
    return &source->made;
}

struct description {
    const char *name;
    const struct mproof_field *fields;
    size_t row_count;
    struct mproof_table_source source;
    bool bulky;
};

#define HELD(list) (list).count, .source = {.rows = (list).rows, .stride = sizeof(*(list).rows)}
#define MADE(count, function) (count), .source = {.make_row = (function)}

/* The name is NULL past the last table. */
static struct description describe(const struct mproof_analysis *analysis, size_t index)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct description all[] = {
        {"job", mproof_job_fields, 1, .source = {.rows = &analysis->job}},
        {"warnings", mproof_warning_fields, HELD(analysis->warnings)},
        {"advice", mproof_advice_fields, HELD(analysis->advice)},
        {"types", mproof_type_fields, HELD(analysis->types)},
        {"nodes", mproof_node_fields, HELD(analysis->nodes)},
        {"ranks", mproof_rank_fields, HELD(analysis->ranks)},
        {"phases", mproof_phase_fields, HELD(analysis->phases)},
        {"type_phases", mproof_type_phase_fields, HELD(analysis->type_phases)},
        {"functions", mproof_code_fields, HELD(analysis->functions)},
        {"loops", mproof_code_fields, HELD(analysis->loops)},
        {"points", mproof_point_fields, HELD(analysis->points)},
        {"mpi", mproof_mpi_fields, HELD(analysis->mpi)},
        {"sites", mproof_site_fields, HELD(analysis->sites)},
        {"series", mproof_series_fields, HELD(analysis->series)},
        {"roofs", mproof_roof_fields, MADE(count_roofs(analysis), make_roof)},
        {"counts", mproof_count_fields,
         MADE(__builtin_popcountll(listed_metrics(analysis)), make_count)},
        {"rank_phases", mproof_rank_phase_fields, MADE(analysis->rank_phase_count, make_rank_phase),
         .bulky = true},
        {"threads", mproof_thread_fields, MADE(profile->threads.count, make_thread), .bulky = true},
        {"messages", mproof_message_fields, MADE(profile->messages.count, make_message),
         .bulky = true},
        {"node_series", mproof_node_series_fields, HELD(analysis->node_series), .bulky = true},
    };
    return index < sizeof(all) / sizeof(*all) ? all[index] : (struct description){0};
}

const char *mproof_table_name(size_t index)
{
    return describe(&(struct mproof_analysis){.profile = &(struct mproof_profile){0}}, index).name;
}

static void add_column(struct mproof_result_table *table, const char *prefix, const char *name,
                       enum mproof_cell_kind kind, size_t offset)
{
    struct mproof_result_column *column = &table->columns[table->column_count++];
    snprintf(column->name, sizeof(column->name), "%s%.*s", prefix,
             mproof_text_whole_bytes(name, sizeof(column->name) - strlen(prefix) - 1), name);
    column->kind = kind;
    column->offset = offset;
}

static void add_extra_events(struct mproof_result_table *table, const char *prefix, size_t offset)
{
    const struct mproof_analysis *analysis = table->source->analysis;
    for (size_t i = 0; analysis && i < MPROOF_EXTRA_COUNT; i++) {
        const char *event = mproof_analysis_text(analysis, analysis->profile->extra_events[i]);
        if (event)
            add_column(table, prefix, event, MPROOF_CELL_NUMBER, offset + i * sizeof(double));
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
            add_column(table, prefix, field->name, field->kind, offset + field->offset);
    }
}

static struct mproof_result_table *open_table(struct description description)
{
    struct mproof_result_table *table = mproof_allocate(1, sizeof(*table));
    table->name = description.name;
    table->bulky = description.bulky;
    table->row_count = description.row_count;
    table->source = mproof_allocate(1, sizeof(*table->source));
    *table->source = description.source;
    add_columns(table, description.fields, "", 0);
    return table;
}

struct mproof_result_table *mproof_table_open(const struct mproof_analysis *analysis,
                                              const char *name)
{
    for (size_t i = 0;; i++) {
        struct description description = describe(analysis, i);
        description.source.analysis = analysis;
        if (!description.name)
            return NULL;
        if (!strcmp(description.name, name))
            return open_table(description);
    }
}

struct mproof_result_table *mproof_table_open_changes(const struct mproof_comparison *comparison)
{
    return open_table(
        (struct description){"changes", mproof_change_fields, HELD(comparison->changes)});
}

void mproof_table_close(struct mproof_result_table *table)
{
    free(table->source);
    free(table);
}

const void *mproof_table_row(struct mproof_result_table *table, size_t index)
{
    struct mproof_table_source *source = table->source;
    if (source->make_row)
        return source->make_row(source, index);
    return (const char *)source->rows + index * source->stride;
}
