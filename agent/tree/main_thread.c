/*
 * The tree holds the main thread's elapsed time. The time of each MPI call site is exact, and so is
 * the rest together; samples only say how each of those divides among call paths.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/accounts/split.h"
#include "agent/tree/tree.h"
#include "common/memory.h"

struct rank_walk {
    struct call_tree *tree;
    const struct mproof_part_rank *rank;
    const struct mproof_sampled_frame *frames;
    uint32_t frame_count, root;
    bool has_python;
    struct frame {
        struct position position;
        uint32_t caller;
        bool is_main, is_in_mpi;
        uint32_t next_of_site;
        double cpu_seconds, seconds;
    } * seen;
    double timed_seconds; /* that the time split has given to stacks */
};

static void place_frames(struct rank_walk *walk)
{
    struct call_tree *tree = walk->tree;
    uint32_t *routines =
        mproof_tree_routines_of(tree, walk->rank->row, walk->frame_count, &walk->has_python);
    walk->seen[MPROOF_MAIN_THREAD_FRAME] =
        (struct frame){{walk->root, MPROOF_NO_ROW, .inlined = 0}, .is_main = true};
    for (uint32_t row = MPROOF_FIRST_FRAME; row < walk->frame_count; row++) {
        const struct mproof_sampled_frame *read = &walk->frames[row];
        struct frame *frame = &walk->seen[row];
        frame->caller = read->caller;
        frame->caller = frame->caller < row ? frame->caller : 0;
        frame->cpu_seconds = 1e-9 * fmax(0, (double)read->figures[MPROOF_FRAME_CPU_NS]);
        struct frame *caller = &walk->seen[frame->caller];
        if (!(frame->is_main = caller->is_main))
            continue;
        frame->position = mproof_tree_step(tree, caller->position, routines[row],
                                           read->place.address, walk->has_python);
    }
    uint32_t *calls = routines;
    for (uint32_t row = 0; row < walk->frame_count; row++)
        calls[row] = walk->seen[row].is_main ? walk->seen[row].position.call : MPROOF_NO_ROW;
    mproof_tree_count_entries(tree, walk->frames, walk->frame_count, calls);
    free(routines);
}

/* The samples inside the calls that are made from one place. */
struct site_samples {
    uint32_t first_frame;
    double main_seconds, other_seconds;
};

static uint32_t unknown_callers(struct rank_walk *walk)
{
    struct call_tree *tree = walk->tree;
    mproof_text name = mproof_profile_intern(tree->builder->part, MPROOF_UNKNOWN_CALLERS);
    return mproof_tree_call(tree, walk->root, mproof_tree_named(tree, MPROOF_TREE_GROUP, name, 0));
}

/* A call that no sample has hit stands under the function that makes it, wherever that was seen. */
static uint32_t guess_caller(struct rank_walk *walk, struct mproof_place place)
{
    struct call_tree *tree = walk->tree;
    if (!place.address)
        return unknown_callers(walk);
    uint32_t routine = mproof_tree_function(
        tree, mproof_part_object(tree->builder, walk->rank->record, place), place.address);
    uint32_t best = tree->routines.rows[routine].first_call;
    for (uint32_t call = best; call != MPROOF_NO_ROW; call = tree->calls.rows[call].next_of_routine)
        if (tree->calls.rows[call].entries >= tree->calls.rows[best].entries)
            best = call;
    if (best == MPROOF_NO_ROW)
        best = mproof_tree_call(tree, unknown_callers(walk), routine);
    return mproof_tree_enter_inlined(tree, best, routine, place.address).call;
}

static void add_mpi_call(struct rank_walk *walk, uint32_t caller, uint32_t routine, double seconds)
{
    uint32_t call = mproof_tree_call(walk->tree, caller, routine);
    TREE_APPEND(walk->tree->visits, walk->rank->row, call, routine, seconds,
                .mpi_seconds = seconds);
}

static void add_site(struct rank_walk *walk, uint32_t site, const struct site_samples *samples)
{
    struct call_tree *tree = walk->tree;
    const struct mproof_record *record = walk->rank->record;
    struct mproof_site_reading figures;
    mproof_record_read_site(record, site, walk->rank->now_ticks, &figures);
    double seconds = mproof_part_seconds(tree->builder, figures.ticks);
    if (seconds <= 0)
        return;
    uint32_t routine = mproof_tree_named(
        tree, MPROOF_TREE_MPI, mproof_part_text(tree->builder, record, record->sites[site].name),
        mproof_profile_intern(tree->builder->part, "MPI"));
    double sampled = samples ? samples->main_seconds + samples->other_seconds : 0;
    if (sampled <= 0)
        add_mpi_call(walk, guess_caller(walk, record->sites[site].place), routine, seconds);
    for (uint32_t row = samples ? samples->first_frame : 0; row && sampled > 0;
         row = walk->seen[row].next_of_site) {
        struct frame *frame = &walk->seen[row];
        frame->is_in_mpi = true;
        add_mpi_call(walk, frame->position.call, routine, seconds * frame->cpu_seconds / sampled);
    }
}

/* Returns the rank's time in MPI. */
static double add_mpi_calls(struct rank_walk *walk)
{
    struct mproof_keys places = {0};
    struct site_samples *samples = mproof_allocate(walk->frame_count, sizeof(*samples));
    for (uint32_t row = MPROOF_FIRST_FRAME; row < walk->frame_count; row++) {
        struct frame *frame = &walk->seen[row];
        /* Spinning counts as time in MPI, at a site that has no place. */
        bool is_gate = walk->frames[row].kind == MPROOF_FRAME_GATE;
        if (!is_gate &&
            !(walk->frames[row].is_waiting && frame->is_main && !frame->position.is_in_openmp))
            continue;
        struct mproof_place place =
            is_gate ? walk->frames[frame->caller].place : (struct mproof_place){0};
        struct site_samples *site = &samples[mproof_keys_number(&places, &place, sizeof(place))];
        *(frame->is_main ? &site->main_seconds : &site->other_seconds) += frame->cpu_seconds;
        if (frame->is_main) {
            frame->next_of_site = site->first_frame;
            site->first_frame = row;
        }
    }
    const struct mproof_record *record = walk->rank->record;
    size_t first = walk->tree->visits.count;
    for (uint32_t site = 0; site < mproof_at_most(record->site_count, MPROOF_RECORD_SITES);
         site++) {
        struct mproof_place place = record->sites[site].place;
        uint32_t found = mproof_keys_find(&places, &place, sizeof(place));
        add_site(walk, site, found == UINT32_MAX ? NULL : &samples[found]);
    }
    free(samples);
    mproof_keys_clear(&places);

    /* Where several threads call MPI, the sites hold more than the rank's own time there. */
    struct visit *visits = walk->tree->visits.rows;
    double sum = 0, most = mproof_part_seconds(walk->tree->builder, walk->rank->total.mpi_ticks);
    for (size_t i = first; i < walk->tree->visits.count; i++)
        sum += visits[i].seconds;
    for (size_t i = first; sum > most && i < walk->tree->visits.count; i++)
        visits[i].seconds = visits[i].mpi_seconds *= most / sum;
    return fmin(sum, most);
}

/* Returns the time that it has placed. The timer's samples of a wait that spins are then left out.
 */
static double add_device_waits(struct rank_walk *walk)
{
    struct call_tree *tree = walk->tree;
    double sampled = 0, exact = mproof_part_seconds(tree->builder, walk->rank->total.device_ticks);
    double *weights = mproof_allocate(walk->frame_count, sizeof(*weights)); /* by caller */
    for (uint32_t row = MPROOF_FIRST_FRAME; exact > 0 && row < walk->frame_count; row++) {
        double ns = fmax(0, (double)walk->frames[row].figures[MPROOF_FRAME_DEVICE_NS]);
        weights[walk->seen[row].caller] += walk->seen[row].is_main ? ns : 0;
        sampled += walk->seen[row].is_main ? ns : 0;
    }
    for (uint32_t row = MPROOF_MAIN_THREAD_FRAME; sampled > 0 && row < walk->frame_count; row++) {
        struct frame *frame = &walk->seen[row];
        frame->is_in_mpi |=
            walk->frames[row].kind == MPROOF_FRAME_GATE && weights[frame->caller] > 0;
        if (weights[row] <= 0)
            continue;
        uint32_t routine = mproof_tree_named(
            tree, MPROOF_TREE_SYSTEM,
            mproof_profile_intern(tree->builder->part, "(waiting for the device)"),
            mproof_profile_intern(tree->builder->part, "device"));
        uint32_t call = mproof_tree_call(tree, frame->position.call, routine);
        double seconds = exact * weights[row] / sampled;
        TREE_APPEND(tree->visits, walk->rank->row, call, routine, .seconds = seconds);
        tree->calls.rows[call].split.of[MPROOF_TIME_DEVICE] += seconds;
    }
    free(weights);
    return sampled > 0 ? exact : 0;
}

/*
 * A sleeping stack was walked from outside, where its outer frames may be missing and Python's
 * cannot be told. It goes where its outermost routine was seen awake, if that is in one place only.
 */
static struct position find_outer_frames(struct rank_walk *walk, const uint32_t *routines,
                                         int *depth)
{
    struct call_tree *tree = walk->tree;
    for (int i = 0; i < *depth; i++)
        if (tree->routines.rows[routines[i]].role == ROLE_INTERPRETER)
            *depth = i;
    uint32_t seen = *depth ? tree->routines.rows[routines[*depth - 1]].first_call : MPROOF_NO_ROW;
    bool is_telling = seen != MPROOF_NO_ROW &&
                      tree->routines.rows[routines[*depth - 1]].role != ROLE_SYSTEM &&
                      tree->calls.rows[seen].next_of_routine == MPROOF_NO_ROW;
    return is_telling ? (struct position){tree->calls.rows[seen].caller, routines[*depth - 1],
                                          .inlined = 0}
                      : (struct position){unknown_callers(walk), MPROOF_NO_ROW, .inlined = 0};
}

static uint32_t add_sleep(struct rank_walk *walk, const struct mproof_timed_stack *stack)
{
    struct call_tree *tree = walk->tree;
    uint32_t routines[MPROOF_SLEEP_DEPTH];
    int depth = (int)mproof_at_most(stack->sleep->depth, MPROOF_SLEEP_DEPTH);
    for (int i = 0; i < depth; i++)
        routines[i] = mproof_tree_function(
            tree, mproof_part_object_at_path(walk->rank->record, stack->sleep->frames[i].path),
            stack->sleep->frames[i].address);
    /* A whole stack ends in the entry point, which calls this. */
    const char *second = depth > 2
                             ? mproof_profile_text(tree->builder->part,
                                                   tree->routines.rows[routines[depth - 2]].name)
                             : "";
    bool is_whole = strstr(second, "__libc_start_main");
    struct position position = is_whole && !walk->has_python
                                   ? (struct position){walk->root, MPROOF_NO_ROW, .inlined = 0}
                                   : find_outer_frames(walk, routines, &depth);
    /* The engine may be caught asleep in a page fault. Its own routines are not the program's. */
    while (depth-- && mproof_name_code(tree->routines.rows[routines[depth]].object,
                                       stack->sleep->frames[depth].address)
                              .role != MPROOF_CODE_OF_TOOL)
        position = mproof_tree_step(tree, position, routines[depth],
                                    stack->sleep->frames[depth].address, walk->has_python);
    uint32_t call = mproof_tree_leaf(tree, position);
    TREE_APPEND(tree->visits, walk->rank->row, call, position.routine, .seconds = stack->seconds);
    return call;
}

static void take_timed_stack(const struct mproof_timed_stack *stack, void *argument)
{
    struct rank_walk *walk = argument;
    uint32_t row = stack->row;
    if (!(stack->seconds > 0) ||
        (!stack->sleep &&
         (row >= walk->frame_count || !walk->seen[row].is_main || walk->seen[row].is_in_mpi)))
        return;
    uint32_t call = stack->sleep ? add_sleep(walk, stack)
                                 : mproof_tree_leaf(walk->tree, walk->seen[row].position);
    walk->seen[row].seconds += stack->sleep ? 0 : stack->seconds;
    walk->timed_seconds += stack->seconds;
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        walk->tree->calls.rows[call].split.of[kind] += stack->split.of[kind];
}

static bool is_untimed(const struct frame *frame)
{
    return frame->is_main && !frame->is_in_mpi && frame->seconds <= 0;
}

/*
 * What the time split has left is all of the time if the kernel keeps no accounts. Otherwise it is
 * sleep whose stack could not be read.
 */
static void add_samples(struct rank_walk *walk, double left_seconds)
{
    struct call_tree *tree = walk->tree;
    double sampled = 0;
    for (uint32_t row = 0; row < walk->frame_count; row++)
        sampled += is_untimed(&walk->seen[row]) ? walk->seen[row].cpu_seconds : 0;
    double seconds = sampled <= 0              ? 0
                     : walk->timed_seconds > 0 ? fmin(left_seconds, sampled)
                                               : left_seconds;
    if (left_seconds > seconds)
        TREE_APPEND(tree->visits, walk->rank->row, walk->root, MPROOF_NO_ROW,
                    .seconds = left_seconds - seconds);
    for (uint32_t row = MPROOF_FIRST_FRAME; row < walk->frame_count; row++) {
        const struct frame *frame = &walk->seen[row];
        struct visit visit = {walk->rank->row, .routine = frame->position.routine,
                              .inlined = frame->position.inlined};
        if (!frame->is_main || frame->is_in_mpi || !mproof_visit_read(&visit, &walk->frames[row]))
            continue;
        visit.call = mproof_tree_leaf(tree, frame->position);
        visit.seconds = is_untimed(frame) && sampled > 0 ? seconds * frame->cpu_seconds / sampled
                                                         : frame->seconds;
        tree->calls.rows[visit.call].samples += visit.figures[MPROOF_FRAME_SAMPLES];
        TREE_APPEND(tree->visits, 0);
        tree->visits.rows[tree->visits.count - 1] = visit;
    }
}

void mproof_tree_add_main_thread(struct call_tree *tree, const struct mproof_part_rank *rank)
{
    struct rank_walk walk = {.tree = tree, .rank = rank};
    walk.frames = mproof_frames_of(&tree->builder->members[rank->row], &walk.frame_count);
    tree->roots[rank->row] = MPROOF_NO_ROW;
    if (walk.frame_count < MPROOF_FIRST_FRAME)
        return;
    mproof_text program = tree->builder->part->ranks.rows[rank->row].program;
    walk.root = tree->roots[rank->row] = mproof_tree_call(
        tree, MPROOF_NO_ROW, mproof_tree_named(tree, MPROOF_TREE_PROGRAM, program, program));
    walk.seen = mproof_allocate(walk.frame_count, sizeof(*walk.seen));
    size_t first = tree->visits.count;
    place_frames(&walk);
    double outside = mproof_part_seconds(tree->builder, rank->total.ticks) - add_mpi_calls(&walk);
    outside -= add_device_waits(&walk);
    struct mproof_stored_split split =
        mproof_split_rank(tree->builder, rank, take_timed_stack, &walk);
    tree->lacks_split |= isnan(split.of[MPROOF_TIME_BLOCKED]);
    add_samples(&walk, fmax(0, outside - walk.timed_seconds));
    free(walk.seen);
    for (struct visit *visit = tree->visits.rows + first;
         visit < tree->visits.rows + tree->visits.count; visit++) {
        tree->calls.rows[visit->call].seconds += visit->seconds;
        tree->calls.rows[visit->call].mpi_seconds += visit->mpi_seconds;
    }
}
