/* A part's phases. Ranks number theirs as they meet them, so they are joined by name. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/part_builder.h"
#include "common/memory.h"
#include "common/phase_parents.h"

/* Without a line, the offset is what keeps two calls in one function apart. */
static char *describe_caller(struct mproof_object *object, uint64_t address, bool *is_main)
{
    struct mproof_function function = mproof_symbols_function(object, address);
    struct mproof_source_line source = mproof_symbols_line(object, address);
    *is_main = !strcmp(function.name, "main") || !strcmp(function.name, "MAIN__");
    if (source.line)
        return mproof_format("%s (%s:%u)", function.name, basename(source.file), source.line);
    if (strstr(function.name, "+0x"))
        return mproof_format("%s+0x%" PRIx64, mproof_symbols_object_name(object), address);
    return mproof_format("%s+0x%" PRIx64, function.name, address - function.start);
}

/* "dot (cg.c:40) < solve (cg.c:88): MPI_Allreduce" */
static mproof_text name_phase(struct mproof_part_builder *builder,
                              const struct mproof_record *record, uint32_t phase)
{
    const struct mproof_record_phase *row = &record->phases[phase];
    mproof_text name = mproof_part_text(builder, record, row->name);
    char *path = NULL;
    bool is_main = false;
    for (uint32_t i = 0; i < mproof_at_most(row->path_length, MPROOF_PATH_DEPTH) && !is_main; i++) {
        struct mproof_object *object = mproof_part_object(builder, record, row->path[i]);
        if (i > 0 && !strncmp(mproof_symbols_object_name(object), "libc.so", strlen("libc.so")))
            break; /* where a stripped program or a thread began */
        char *caller = describe_caller(object, row->path[i].address, &is_main);
        char *longer = mproof_format("%s%s%s", path ? path : "", path ? " < " : "", caller);
        free(caller);
        free(path);
        path = longer;
    }
    if (path) {
        char *whole = mproof_format("%s: %s", path, mproof_profile_text(builder->part, name));
        name = mproof_profile_intern(builder->part, whole);
        free(whole);
        free(path);
    }
    return name;
}

uint32_t mproof_part_find_phase(struct mproof_part_builder *builder,
                                const struct mproof_record *record, uint32_t phase)
{
    if (phase >= mproof_at_most(record->phase_count, MPROOF_RECORD_PHASES))
        return MPROOF_NO_ROW;
    mproof_text name = name_phase(builder, record, phase);
    return mproof_keys_find(&builder->phases, &name, sizeof(name));
}

/* A parent that the profile leaves out hands its children to its own. */
static uint32_t parent_of(struct mproof_part_builder *builder, const struct mproof_record *record,
                          uint32_t phase)
{
    uint32_t row = MPROOF_NO_ROW;
    for (uint32_t parent; row == MPROOF_NO_ROW && (parent = record->phases[phase].parent) < phase;
         phase = parent)
        row = mproof_part_find_phase(builder, record, parent);
    return row;
}

static uint32_t enter_phase(struct mproof_part_builder *builder, const struct mproof_record *record,
                            uint32_t phase)
{
    struct mproof_profile *part = builder->part;
    mproof_text name = name_phase(builder, record, phase);
    uint32_t row = mproof_keys_find(&builder->phases, &name, sizeof(name));
    uint32_t parent = parent_of(builder, record, phase);
    if (row != MPROOF_NO_ROW) {
        MPROOF_MEET_PARENT(part->phases.rows, row, parent, MPROOF_NO_ROW);
        return row;
    }
    row = mproof_keys_number(&builder->phases, &name, sizeof(name));
    *mproof_profile_add_phase(part) = (struct mproof_phase_row){
        name, parent, record->phases[phase].kind == MPROOF_PHASE_AUTOMATIC, false};
    mproof_profile_add_node_phase(part)->phase = row;
    return row;
}

void mproof_part_add_phases(struct mproof_part_builder *builder,
                            const struct mproof_part_rank *rank)
{
    struct mproof_profile *part = builder->part;
    struct mproof_keys own = {0}; /* several of the rank's phases may have one name */
    size_t first_row = part->rank_phases.count;
    uint32_t count = mproof_at_most(rank->record->phase_count, MPROOF_RECORD_PHASES);
    for (uint32_t i = 0; i < count; i++) {
        struct mproof_reading figures;
        int64_t calls;
        if (!mproof_record_read_phase(rank->record, i, &rank->total, &figures, &calls))
            continue;
        uint32_t phase = enter_phase(builder, rank->record, i);
        size_t index = first_row + mproof_keys_number(&own, &phase, sizeof(phase));
        if (index == part->rank_phases.count)
            *mproof_profile_add_rank_phase(part) =
                (struct mproof_rank_phase_row){.rank = rank->row, .phase = phase};
        struct mproof_rank_phase_row *row = &part->rank_phases.rows[index];
        struct mproof_times times = mproof_part_times(builder, rank, &figures);
        part->phases.rows[phase].shares_inner |= rank->record->phases[i].shares_inner != 0;
        row->calls += (double)calls;
        row->times.seconds += times.seconds;
        row->times.mpi_seconds += times.mpi_seconds;
        row->times.wait_seconds += times.wait_seconds;
        mproof_part_add_counts(row->counts, MPROOF_BASIC_METRIC_COUNT, &figures.counts,
                               rank->known);
        mproof_part_add_counts(part->node_phases.rows[phase].counts, MPROOF_METRIC_COUNT,
                               &figures.counts, rank->known);
    }
    mproof_keys_clear(&own);
}
