/* Stores the time split of a node's ranks and phases, its routines, and what the ranks used. */
#include <math.h>
#include <stdlib.h>

#include "agent/accounts/node.h"
#include "agent/accounts/split.h"
#include "common/memory.h"

/* A routine with less of the node's time than this is left out, which bounds their number. */
#define LEAST_ROUTINE_SHARE 0.002

/* What the samples in a phase stand for. */
struct sampled {
    double seconds;
    struct mproof_stored_split split;
};

struct mproof_account_builder {
    struct mproof_keys routines; /* numbers the part's rows */
    struct phase_sums {
        struct sampled sampled;
        double outside_seconds, device_seconds; /* exact */
    } * phases;                                 /* one for each of the part's */
    size_t phase_count, phase_capacity;
    struct mproof_stored_split unknown; /* NaN for each kind that some rank lacks, else 0 */
    double private_bytes, shared_bytes;
};

struct rank_visit {
    struct mproof_part_builder *builder;
    const struct mproof_member *member;
    uint32_t phase_count;
    struct sampled *phases; /* one for each of the record's */
};

static void add_sampled(struct sampled *sum, double seconds,
                        const struct mproof_stored_split *split)
{
    sum->seconds += seconds;
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        sum->split.of[kind] += split->of[kind];
}

/* The innermost frames of a stack, from there outwards. Returns how many. */
static int name_frames(const struct rank_visit *visit, const struct mproof_timed_stack *stack,
                       struct mproof_named_frame frames[MPROOF_SLEEP_DEPTH])
{
    int depth = 0;
    for (; stack->sleep && depth < stack->sleep->depth; depth++)
        frames[depth] = mproof_name_code(
            mproof_part_object_at_path(visit->member->record, stack->sleep->frames[depth].path),
            stack->sleep->frames[depth].address);
    uint32_t count;
    const struct mproof_sampled_frame *sampled = mproof_frames_of(visit->member, &count);
    for (uint32_t row = stack->row;
         row >= MPROOF_FIRST_FRAME && row < count && depth < MPROOF_SLEEP_DEPTH;
         row = sampled[row].caller)
        frames[depth++] = mproof_name_sampled(visit->builder, visit->member->record, &sampled[row]);
    return depth;
}

/*
 * Blames the innermost frame that is the program's own, and names what that called. Under Python,
 * that is a Python function.
 */
static void blame(struct mproof_part_builder *builder, const struct mproof_named_frame *frames,
                  int depth, enum mproof_time_kind kind, double seconds)
{
    int culprit = 0;
    for (int i = 0; i < depth; i++)
        if (frames[i].role == MPROOF_CODE_FOR_IO ||
            (i == culprit && frames[i].role != MPROOF_CODE_OF_PROGRAM))
            culprit = i + 1;
    int callee = culprit - 1;
    for (int i = depth - 1, inner = culprit; i >= inner; i--)
        if (frames[i].is_python && frames[i].role == MPROOF_CODE_OF_PROGRAM)
            culprit = i;

    struct mproof_profile *part = builder->part;
    struct mproof_time_routine_row row = {.kind = kind};
    if (callee >= 0)
        row.callee = mproof_profile_intern(part, frames[callee].function);
    if (culprit < depth) {
        row.where.function = mproof_profile_intern(part, frames[culprit].function);
        row.where.object = mproof_profile_intern(part, frames[culprit].object);
    }
    uint32_t key[] = {kind, row.where.function, row.where.object, row.callee};
    uint32_t number = mproof_keys_number(&builder->accounts->routines, key, sizeof(key));
    if (number == part->time_routines.count)
        *mproof_profile_add_time_routine(part) = row;
    part->time_routines.rows[number].seconds += seconds;
}

static void take_stack(const struct mproof_timed_stack *stack, void *argument)
{
    struct rank_visit *visit = argument;
    if (stack->phase < visit->phase_count)
        add_sampled(&visit->phases[stack->phase], stack->seconds, &stack->split);
    struct mproof_named_frame frames[MPROOF_SLEEP_DEPTH];
    int depth = 0;
    /* No routine is to blame for the loss of its core. */
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        if (stack->split.of[kind] > 0 && kind != MPROOF_TIME_DESCHEDULED &&
            (depth || (depth = name_frames(visit, stack, frames))))
            blame(visit->builder, frames, depth, kind, stack->split.of[kind]);
}

static struct phase_sums *sums_of_phase(struct mproof_account_builder *accounts, uint32_t row)
{
    accounts->phases = mproof_reserve(accounts->phases, &accounts->phase_capacity, row + 1,
                                      sizeof(*accounts->phases));
    while (accounts->phase_count <= row)
        accounts->phases[accounts->phase_count++] = (struct phase_sums){0};
    return &accounts->phases[row];
}

/* A phase comes after its parent, which includes it. */
static void add_to_phases(const struct rank_visit *visit, const struct mproof_part_rank *rank)
{
    struct mproof_part_builder *builder = visit->builder;
    for (uint32_t phase = visit->phase_count; phase-- > 0;) {
        const struct sampled *own = &visit->phases[phase];
        uint32_t parent = rank->record->phases[phase].parent;
        if (parent < phase)
            add_sampled(&visit->phases[parent], own->seconds, &own->split);
        struct mproof_reading figures;
        int64_t calls;
        uint32_t row = mproof_record_read_phase(rank->record, phase, &rank->total, &figures, &calls)
                           ? mproof_part_find_phase(builder, rank->record, phase)
                           : MPROOF_NO_ROW;
        if (row == MPROOF_NO_ROW)
            continue;
        struct phase_sums *sums = sums_of_phase(builder->accounts, row);
        double device = mproof_part_seconds(builder, figures.device_ticks);
        add_sampled(&sums->sampled, own->seconds, &own->split);
        sums->device_seconds += device;
        sums->outside_seconds +=
            fmax(0, mproof_part_seconds(builder, figures.ticks - figures.mpi_ticks) - device);
    }
}

static double storable_count(double count)
{
    return count >= 0 ? fmin(round(count), 0x1p63) : NAN;
}

static void add_usage(struct mproof_part_builder *builder, const struct mproof_part_rank *rank)
{
    const struct mproof_watch *watch = &builder->members[rank->row].watch;
    struct mproof_rank_row *row = &builder->part->ranks.rows[rank->row];
    double unless_unread = watch->covered_ticks > 0 ? 0 : NAN;
    row->threads = watch->threads;
    row->cpus = watch->cpus;
    row->cpu_list = mproof_profile_intern(builder->part, watch->cpu_list);
    row->queued_seconds = mproof_storable_seconds(mproof_split_queued_seconds(builder, rank));
    row->peak_memory_bytes = watch->peak_bytes > 0 ? watch->peak_bytes : NAN;
    row->io_read_bytes = storable_count(watch->sums[MPROOF_ACCOUNT_READ_BYTES] + unless_unread);
    row->io_write_bytes = storable_count(watch->sums[MPROOF_ACCOUNT_WRITE_BYTES] + unless_unread);
    row->page_faults = storable_count(watch->sums[MPROOF_ACCOUNT_PAGE_FAULTS] + unless_unread);
    row->repeated_page_faults =
        isnan(row->page_faults) ? NAN : fmin(round(watch->repeated_faults), row->page_faults);

    /* Libraries and shared memory are in every rank's figure, but on the node only once. */
    double shared_bytes = fmin(watch->shared_bytes, watch->peak_bytes);
    builder->accounts->private_bytes += row->peak_memory_bytes - shared_bytes;
    builder->accounts->shared_bytes = fmax(builder->accounts->shared_bytes, shared_bytes);
}

void mproof_part_begin_accounts(struct mproof_part_builder *builder, const struct mproof_node *node)
{
    builder->accounts = mproof_allocate(1, sizeof(*builder->accounts));
    double busy, stolen;
    mproof_node_read_steal(&busy, &stolen);
    if (node->watch.has_begun && busy > node->watch.first_busy)
        builder->stolen_share =
            fmax(0, stolen - node->watch.first_stolen) / (busy - node->watch.first_busy);
}

void mproof_part_add_accounts(struct mproof_part_builder *builder,
                              const struct mproof_part_rank *rank)
{
    uint32_t phase_count = mproof_at_most(rank->record->phase_count, MPROOF_RECORD_PHASES);
    struct rank_visit visit = {builder, &builder->members[rank->row], phase_count,
                               mproof_allocate(phase_count, sizeof(*visit.phases))};
    struct mproof_stored_split split = mproof_split_rank(builder, rank, take_stack, &visit);
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++) {
        builder->part->ranks.rows[rank->row].split.of[kind] =
            mproof_storable_seconds(split.of[kind]);
        builder->accounts->unknown.of[kind] += 0 * split.of[kind];
    }
    add_to_phases(&visit, rank);
    free(visit.phases);
    add_usage(builder, rank);
}

/* A phase's time is exact, and is divided as its samples are. One that none has hit stays unknown.
 */
static void finish_phases(struct mproof_part_builder *builder)
{
    for (uint32_t row = 0; row < builder->part->node_phases.count; row++) {
        const struct phase_sums *sums = sums_of_phase(builder->accounts, row);
        double *stored = builder->part->node_phases.rows[row].split.of;
        double scale =
            sums->sampled.seconds > 0 ? sums->outside_seconds / sums->sampled.seconds : NAN;
        for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
            stored[kind] = mproof_storable_seconds(scale * sums->sampled.split.of[kind]) +
                           builder->accounts->unknown.of[kind];
        stored[MPROOF_TIME_DEVICE] = sums->device_seconds;
    }
}

static void drop_small_routines(struct mproof_profile *part)
{
    double seconds = 0;
    for (size_t i = 0; i < part->ranks.count; i++)
        seconds += part->ranks.rows[i].times.seconds;
    size_t kept = 0;
    for (size_t i = 0; i < part->time_routines.count; i++) {
        struct mproof_time_routine_row row = part->time_routines.rows[i];
        row.seconds = mproof_storable_seconds(row.seconds);
        if (row.seconds >= LEAST_ROUTINE_SHARE * seconds)
            part->time_routines.rows[kept++] = row;
    }
    part->time_routines.count = kept;
}

void mproof_part_finish_accounts(struct mproof_part_builder *builder,
                                 const struct mproof_node *node)
{
    struct mproof_account_builder *accounts = builder->accounts;
    const struct mproof_node_watch *watch = &node->watch;
    struct mproof_node_row *row = builder->part->nodes.rows;
    row->cpus = watch->cpus;
    row->peak_memory_bytes = accounts->private_bytes + accounts->shared_bytes;
    row->memory_limit_bytes = watch->memory_limit_bytes > 0 ? watch->memory_limit_bytes : NAN;
    /* A counter that has stood still is a virtual machine's dummy, or the run was too short. */
    row->joules = watch->joules > 0 ? watch->joules : NAN;
    row->agent_seconds = mproof_storable_seconds(1e-9 * watch->agent_ns);
    finish_phases(builder);
    drop_small_routines(builder->part);
    mproof_keys_clear(&accounts->routines);
    free(accounts->phases);
    free(accounts);
    builder->accounts = NULL;
}
