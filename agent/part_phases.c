/* A part's phases. Ranks number theirs as they meet them, so they are joined by name. */
#include "agent/part_builder.h"
#include "common/phase_parents.h"

uint32_t mproof_part_find_phase(struct mproof_part_builder *builder,
                                const struct mproof_record *record, uint32_t phase)
{
    if (phase >= mproof_at_most(record->phase_count, MPROOF_RECORD_PHASES))
        return MPROOF_NO_ROW;
    mproof_text name = mproof_part_text(builder, record, record->phases[phase].name);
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
    mproof_text name = mproof_part_text(builder, record, record->phases[phase].name);
    uint32_t row = mproof_keys_find(&builder->phases, &name, sizeof(name));
    uint32_t parent = parent_of(builder, record, phase);
    if (row != MPROOF_NO_ROW) {
        MPROOF_MEET_PARENT(part->phases.rows, row, parent, MPROOF_NO_ROW);
        return row;
    }
    row = mproof_keys_number(&builder->phases, &name, sizeof(name));
    *mproof_profile_add_phase(part) = (struct mproof_phase_row){name, parent, false, false};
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
