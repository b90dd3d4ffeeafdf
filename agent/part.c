/* Builds a node's part, and turns a record's values into a profile's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/part_builder.h"
#include "common/memory.h"
#include "profile/schema.h"

/* CPU use that much above a whole number is not yet one core more. */
#define CPU_USE_NOISE 0.3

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
    if (!place.object || place.object >= MPROOF_RECORD_OBJECTS) {
        const struct mproof_member *member = builder->members;
        while (member->record != record)
            member++;
        uint32_t map = mproof_at_most(record->jit_map, MPROOF_RECORD_TEXT_BYTES);
        return mproof_symbols_open_generated(member->pid, record->text + map,
                                             map ? MPROOF_RECORD_TEXT_BYTES - map : 0);
    }
    const struct mproof_record_object *object = &record->objects[place.object];
    mproof_text path = mproof_part_text(builder, record, object->path);
    return mproof_symbols_open(mproof_profile_text(builder->part, path), object->modified_ns);
}

struct mproof_object *mproof_part_object_at_path(const struct mproof_record *record,
                                                 const char *path)
{
    size_t bytes = strlen(path) + 1;
    for (uint32_t row = mproof_at_most(record->object_count, MPROOF_RECORD_OBJECTS); row > 1;) {
        struct mproof_record_object object = record->objects[--row];
        if (object.path + bytes <= MPROOF_RECORD_TEXT_BYTES &&
            !memcmp(record->text + object.path, path, bytes))
            return mproof_symbols_open(path, object.modified_ns);
    }
    return mproof_symbols_open(path, 0);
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

struct candidate {
    uint32_t rank, world_size;
    const struct mproof_member *member;
};

static int by_rank(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Adds a row for each member that is a rank of this world, in order, and returns those members. */
static struct mproof_member *choose_ranks(struct mproof_part_builder *builder,
                                          const struct mproof_members *members)
{
    struct mproof_profile *part = builder->part;
    struct candidate *candidates = mproof_allocate(members->count, sizeof(*candidates));
    size_t count = 0;
    for (const struct mproof_member *member = members->rows;
         member < members->rows + members->count; member++)
        if (mproof_member_has_started(member))
            candidates[count++] =
                (struct candidate){member->record->rank, member->record->world_size, member};
    qsort(candidates, count, sizeof(*candidates), by_rank);

    struct mproof_member *chosen = mproof_allocate(count, sizeof(*chosen));
    for (const struct candidate *next = candidates; next < candidates + count; next++) {
        size_t rows = part->ranks.count;
        if (next->rank >= next->world_size || next->world_size > MPROOF_MOST_RANKS ||
            (rows && (next->world_size != part->world_size ||
                      next->rank == part->ranks.rows[rows - 1].rank))) {
            mproof_part_warn(part,
                             "a process is left out: its record is damaged, or it is not part of "
                             "this MPI_COMM_WORLD",
                             MPROOF_NO_ROW);
            continue;
        }
        part->world_size = next->world_size;
        mproof_profile_add_rank(part)->rank = next->rank;
        chosen[rows] = *next->member;
    }
    free(candidates);
    return chosen;
}

static uint32_t count_workers(const struct mproof_part_rank *rank, uint32_t threads,
                              enum mproof_metric work)
{
    const struct mproof_record_thread *rows = rank->record->counters.threads;
    double busiest = 0;
    for (uint32_t i = 0; i < threads; i++)
        busiest = fmax(busiest, (double)rows[i].counts.of[work]);
    uint32_t workers = 0;
    for (uint32_t i = 0; i < threads; i++)
        workers += (double)rows[i].counts.of[work] > MPROOF_WORKER_SHARE * busiest;
    return workers;
}

static void add_threads(struct mproof_part_builder *builder, const struct mproof_part_rank *rank)
{
    const struct mproof_record_counters *counters = &rank->record->counters;
    uint32_t threads = mproof_at_most(counters->thread_count, MPROOF_RECORD_THREADS);
    for (uint32_t i = 0; i < threads; i++) {
        double counts[MPROOF_METRIC_COUNT] = {0};
        mproof_part_add_counts(counts, MPROOF_METRIC_COUNT, &counters->threads[i].counts,
                               rank->known & ~counters->pooled);
        struct mproof_thread_row *row = mproof_profile_add_thread(builder->part);
        row->rank = rank->row;
        row->thread = i;
        row->busy_seconds = mproof_storable_seconds(1e-9 * counts[MPROOF_THREAD_BUSY_NS]);
        row->wait_seconds = mproof_storable_seconds(1e-9 * counts[MPROOF_THREAD_WAIT_NS]);
        double idle_seconds = mproof_part_seconds(builder, rank->total.ticks) - row->busy_seconds;
        if (counters->threads[i].is_in_team && idle_seconds > row->wait_seconds)
            row->wait_seconds = idle_seconds;
        memcpy(row->counts, counts, sizeof(row->counts));
    }
    /* Counts miss threads that hardware pools; CPU time misses those that found no free core. */
    double seen = ceil(builder->members[rank->row].peak_cpus - CPU_USE_NOISE);
    double counted = fmax(count_workers(rank, threads, MPROOF_FLOPS),
                          count_workers(rank, threads, MPROOF_THREAD_BUSY_NS));
    builder->part->ranks.rows[rank->row].cores = (uint32_t)fmax(1, fmax(seen, counted));
}

/* Two threads of a rank may have added the same note at once. */
static bool repeats_a_note(const struct mproof_record *record, uint32_t row)
{
    for (uint32_t earlier = 0; earlier < row; earlier++)
        if (!strncmp(record->notes[earlier], record->notes[row], MPROOF_NOTE_BYTES))
            return true;
    return false;
}

static void add_notes(struct mproof_profile *part, const struct mproof_part_rank *rank)
{
    const struct mproof_record *record = rank->record;
    uint32_t number = part->ranks.rows[rank->row].rank;
    for (uint32_t i = 0; i < MPROOF_RECORD_NOTES; i++) {
        char note[MPROOF_NOTE_BYTES + 1] = "";
        if (!__atomic_load_n(record->notes[i], __ATOMIC_ACQUIRE) || repeats_a_note(record, i))
            continue;
        mproof_part_warn(part, memcpy(note, record->notes[i], MPROOF_NOTE_BYTES), number);
    }
    if (record->lost_notes)
        mproof_part_warn(part, "there were too many warnings: the later ones are left out", number);
    if (record->counters.thread_count == MPROOF_RECORD_THREADS)
        mproof_part_warn(part, "there were too many threads to list: the last row sums the rest",
                         number);
    if (record->object_count == MPROOF_RECORD_OBJECTS)
        mproof_part_warn(part,
                         "there were too many libraries to list: code in the later ones is shown "
                         "by its address",
                         number);
}

/* One warning for the node, since the time differs from rank to rank. */
static void warn_of_children(struct mproof_part_builder *builder, const struct mproof_node *node)
{
    struct mproof_profile *part = builder->part;
    double seconds = 0;
    for (size_t i = 0; i < part->ranks.count; i++)
        seconds += 1e-9 * fmax(0, (double)builder->members[i].record->uncounted_children_ns);
    char *text = mproof_format("the work of child processes is not counted: they used %.2f s of "
                               "CPU time on %s",
                               seconds, node->name);
    for (size_t i = 0; seconds > 0 && i < part->ranks.count; i++)
        if (builder->members[i].record->uncounted_children_ns > 0)
            mproof_part_warn(part, text, part->ranks.rows[i].rank);
    free(text);
}

static uint32_t source_of(const struct mproof_part_rank *rank, enum mproof_metric metric,
                          uint8_t source)
{
    return rank->known & MPROOF_METRIC_BIT(metric) && source < MPROOF_SOURCE_COUNT
               ? source
               : MPROOF_SOURCE_NONE;
}

static struct mproof_part_rank add_rank(struct mproof_part_builder *builder, uint32_t index)
{
    const struct mproof_member *member = &builder->members[index];
    const struct mproof_record *record = member->record;
    struct mproof_rank_row *row = &builder->part->ranks.rows[index];
    /* The state is read first: a rank that has finalized by then has final figures. */
    uint32_t state = record->state;
    row->ending = mproof_member_has_finalized(member)                     ? MPROOF_ENDED_FINALIZED
                  : state == MPROOF_RECORD_RUNNING && !member->died_ticks ? MPROOF_STILL_RUNNING
                                                                          : MPROOF_ENDED_EARLY;
    struct mproof_part_rank rank = {.row = index,
                                    .record = record,
                                    .now_ticks = mproof_member_now(member),
                                    .known = record->counters.known};
    mproof_record_read_total(record, rank.now_ticks, &rank.total);

    row->program = mproof_part_text(builder, record, record->program);
    row->command = index && row[-1].program == row->program
                       ? row[-1].command
                       : mproof_part_text(builder, record, record->command);
    if (row->ending != MPROOF_ENDED_FINALIZED)
        row->current_call = mproof_part_text(builder, record, mproof_record_current_call(record));
    row->flops_source = source_of(&rank, MPROOF_FLOPS, record->counters.flops_source);
    row->dram_source = source_of(&rank, MPROOF_DRAM_READ_BYTES, record->counters.dram_source);
    row->undercounted = record->counters.undercounted != 0;
    if (rank.known && record->has_unchecked_children) {
        row->undercounted = true;
        mproof_part_warn(
            builder->part,
            "the work of child processes is not counted, and their CPU time is unknown "
            "because the rank still runs or was killed",
            row->rank);
    }
    rank.mpi_time_known = mproof_part_check_mpi_time(builder, &rank);
    row->times = mproof_part_times(builder, &rank, &rank.total);
    mproof_part_add_counts(row->counts, MPROOF_METRIC_COUNT, &rank.total.counts, rank.known);

    add_threads(builder, &rank);
    add_notes(builder->part, &rank);
    mproof_part_add_phases(builder, &rank);
    mproof_part_add_accounts(builder, &rank);
    mproof_part_add_stacks(builder, &rank);
    mproof_part_add_calls(builder, &rank);
    mproof_part_add_messages(builder, &rank);
    mproof_part_add_devices(builder, &rank);
    return rank;
}

static int64_t within(double ticks, int64_t least, int64_t most)
{
    return ticks <= (double)least ? least : ticks >= (double)most ? most : (int64_t)ticks;
}

/* The series runs from the first return from MPI_Init to the last rank's end, or to the present. */
static void add_ranks_and_series(struct mproof_part_builder *builder,
                                 const struct mproof_node *node)
{
    struct mproof_series_sample last = {0};
    double first_ticks = INFINITY, last_ticks = 0;
    for (uint32_t i = 0; i < builder->part->ranks.count; i++) {
        struct mproof_part_rank rank = add_rank(builder, i);
        double started = (double)rank.record->started_ticks;
        bool has_stopped = rank.record->state != MPROOF_RECORD_RUNNING;
        mproof_sample_add(&last, &rank.total);
        last_ticks = fmax(last_ticks, has_stopped ? started + (double)rank.total.ticks +
                                                        (double)rank.record->left_out.ticks
                                                  : (double)rank.now_ticks);
        if (started < first_ticks) {
            first_ticks = started;
            builder->part->nodes.rows->started_seconds =
                fmax(0, 1e-9 * (double)rank.record->started_unix_ns);
        }
    }
    int64_t now = mproof_ticks(), first = within(first_ticks, node->origin.ticks, now);
    last.ticks = within(last_ticks, first, now);
    mproof_series_store(&node->series, first, last, builder->seconds_per_tick, builder->part);
}

void mproof_part_set_roofs(struct mproof_profile *part, const struct mproof_roofs *roofs)
{
    part->roofs.count = 0;
    for (size_t i = 0; i < roofs->count; i++)
        mproof_profile_add_roof(part)->roof = roofs->rows[i];
}

static void describe_node(struct mproof_part_builder *builder, const struct mproof_node *node)
{
    struct mproof_profile *part = builder->part;
    const struct mproof_record *first = builder->members->record;
    part->job = mproof_profile_intern(part, node->job);
    part->program = mproof_part_text(builder, first, first->program);
    part->command = mproof_part_text(builder, first, first->command);
    part->mpi_library = mproof_part_text(builder, first, first->mpi_library);

    mproof_profile_add_node(part)->name = mproof_profile_intern(part, node->name);
    *mproof_profile_add_type(part) = (struct mproof_type_row){
        mproof_profile_intern(part, node->type.name), mproof_profile_intern(part, node->type.cpu),
        .cores = node->type.cores};
    memcpy(part->types.rows->caches, node->type.caches, sizeof(node->type.caches));
    mproof_part_set_roofs(part, &node->roofs.roofs);
    for (size_t i = 0; i < node->roofs.file.point_count; i++) {
        const struct mproof_outside_point *point = &node->roofs.file.points[i];
        *mproof_profile_add_point(part) = (struct mproof_point_row){
            mproof_profile_intern(part, point->name), point->flops, point->bytes, point->seconds};
    }
    if (*node->roofs.warning)
        mproof_part_warn(builder->part, node->roofs.warning, MPROOF_NO_ROW);
}

struct mproof_profile *mproof_part_build(const struct mproof_node *node)
{
    struct mproof_part_builder builder = {
        .part = mproof_profile_new(), .seconds_per_tick = mproof_seconds_per_tick(node->origin)};
    struct mproof_member *members = choose_ranks(&builder, &node->members);
    builder.members = members;
    if (builder.part->ranks.count) {
        describe_node(&builder, node);
        mproof_part_begin_accounts(&builder, node);
        add_ranks_and_series(&builder, node);
        mproof_part_finish_accounts(&builder, node);
        mproof_part_finish_calls(builder.part);
        warn_of_children(&builder, node);
        mproof_part_add_code(&builder);
        mproof_part_add_tree(&builder);
        mproof_part_add_reuses(&builder);
        mproof_placement_count_cores(node->topology, members, builder.part);
    } else {
        mproof_profile_free(builder.part);
        builder.part = NULL;
    }
    mproof_keys_clear(&builder.phases);
    mproof_keys_clear(&builder.calls);
    free(members);
    return builder.part;
}
