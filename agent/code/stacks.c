/* Each sample counts once for a function or loop, however often recursion has it on the stack. */
#include <math.h>
#include <stdlib.h>

#include "agent/code/graph.h"
#include "agent/tree/frames.h"
#include "common/memory.h"

enum {
    DEEPEST_STACK = 256
};

struct frame {
    struct node_function *function;
    uint32_t loop, caller;
};

static void visit(const struct frame *frame, uint32_t sample, double ns)
{
    struct node_function *function = frame->function;
    if (!function)
        return;
    if (function->last_sample != sample)
        function->callee_ns += ns;
    function->last_sample = sample;
    for (uint32_t index = frame->loop; index != NO_LOOP;) {
        struct loop *loop = &function->graph->loops[index];
        if (loop->last_sample != sample) {
            loop->callee_ns += ns;
            loop->of_rank.total_seconds += 1e-9 * ns;
        }
        loop->last_sample = sample;
        index = loop->parent;
    }
}

static void add_rank(struct node_code *code, const struct mproof_member *member, uint32_t *samples)
{
    uint32_t rows;
    const struct mproof_sampled_frame *recorded = mproof_frames_of(member, &rows);
    struct frame *frames = mproof_allocate(rows + 1, sizeof(*frames));
    for (uint32_t row = 1; row < rows; row++) {
        struct mproof_sampled_frame read = recorded[row];
        struct node_function *function =
            read.kind != MPROOF_FRAME_NATIVE
                ? NULL
                : mproof_code_function_at(
                      code, mproof_part_object(code->builder, member->record, read.place),
                      read.place.address);
        frames[row] =
            (struct frame){function,
                           function && function->graph
                               ? mproof_graph_segment_at(function->graph, read.place.address)->loop
                               : NO_LOOP,
                           read.caller < row ? read.caller : 0};
        /* A Python function's time is that of the interpreter which runs it. */
        if (read.kind == MPROOF_FRAME_PYTHON)
            frames[row] = frames[frames[row].caller];
        double ns = (double)read.figures[MPROOF_FRAME_CPU_NS];
        if (ns <= 0 || read.kind == MPROOF_FRAME_GATE || read.is_waiting)
            continue;
        /* Callers get a function's own time, which the engine measures, as its samples divide. */
        struct node_function *innermost = frames[row].function;
        if (innermost && !code->has_stacked_times)
            innermost->stacked_ns += ns;
        else if (innermost)
            ns *= innermost->ns / fmax(innermost->stacked_ns, ns);
        visit(&frames[row], ++*samples, 0);
        for (uint32_t caller = frames[row].caller, depth = 0; caller && depth < DEEPEST_STACK;
             depth++) {
            visit(&frames[caller], *samples, ns);
            caller = frames[caller].caller;
        }
    }
    free(frames);
}

static void add_to_loops(struct function_graph *graph, uint32_t index, double seconds,
                         uint32_t threads)
{
    if (index != NO_LOOP)
        graph->loops[index].of_rank.self_seconds += seconds;
    for (; index != NO_LOOP; index = graph->loops[index].parent) {
        struct mproof_rank_function *own = &graph->loops[index].of_rank;
        own->total_seconds += seconds;
        own->threads = threads > own->threads ? threads : own->threads;
    }
}

/* A block may lead into a loop. Its time divides by instructions, as it does for the whole node. */
static void add_to_segments(struct function_graph *graph, uint64_t start, uint64_t end,
                            double seconds, uint32_t threads)
{
    const struct segment *first = mproof_graph_segment_at(graph, start),
                         *last = mproof_graph_segment_at(graph, end - 1);
    double instructions = 0;
    for (const struct segment *segment = first; segment <= last; segment++)
        instructions += segment->instructions;
    for (const struct segment *segment = first; instructions > 0 && segment <= last; segment++)
        add_to_loops(graph, segment->loop, seconds * segment->instructions / instructions, threads);
}

static void add_to_spreads_of_loops(struct function_graph *graph, uint32_t rank)
{
    for (struct loop *loop = graph->loops; loop < graph->loops + graph->loop_count; loop++) {
        mproof_code_spread_add(&loop->spread, rank, &loop->of_rank);
        loop->of_rank = (struct mproof_rank_function){0};
    }
}

/* A block has one row for the first thread and one for the others, so their threads add up. */
static uint32_t *count_threads_of_rows(const struct mproof_code_record *recorded, uint32_t rows)
{
    struct mproof_keys places = {0};
    uint32_t *numbers = mproof_allocate(rows + 1, sizeof(*numbers)),
             *threads = mproof_allocate(rows + 2, sizeof(*threads));
    for (uint32_t row = 1; row < rows; row++) {
        const struct mproof_code_block *block = &recorded->blocks[row];
        if (block->sums[MPROOF_BLOCK_NS] <= 0)
            continue;
        uint64_t key[] = {block->place.object, block->place.address};
        numbers[row] = mproof_keys_number(&places, key, sizeof(key)) + 1;
        threads[numbers[row]] += block->threads;
    }
    for (uint32_t row = 1; row < rows; row++)
        numbers[row] = threads[numbers[row]];
    mproof_keys_clear(&places);
    free(threads);
    return numbers;
}

/* On entry `own` holds each function's time in callees before this rank's was added. */
static void add_to_spreads(struct node_code *code, uint32_t rank, struct mproof_rank_function *own)
{
    const struct mproof_member *member = &code->builder->members[rank];
    const struct mproof_code_record *recorded = mproof_code_of(member);
    double *hottest = mproof_allocate(code->function_count + 1, sizeof(*hottest));
    struct mproof_object *objects[MPROOF_RECORD_OBJECTS] = {NULL};
    uint32_t rows = recorded ? mproof_at_most(recorded->block_count, MPROOF_CODE_BLOCKS) : 0;
    uint32_t *threads_of_row = count_threads_of_rows(recorded, rows);
    for (uint32_t row = 1; row < rows; row++) {
        const struct mproof_code_block *block = &recorded->blocks[row];
        struct mproof_place place = block->place;
        double seconds = 1e-9 * (double)block->sums[MPROOF_BLOCK_NS];
        /* A block whose runs are not yet published has no part in its function's figures. */
        if (seconds <= 0 || block->sums[MPROOF_BLOCK_RUNS] <= 0 ||
            place.object >= MPROOF_RECORD_OBJECTS)
            continue;
        struct mproof_object **object = &objects[place.object];
        *object = *object ?: mproof_part_object(code->builder, member->record, place);
        const struct node_function *function =
            mproof_code_function_at(code, *object, place.address);
        if (!function)
            continue;
        size_t index = function - code->functions;
        own[index].self_seconds += seconds;
        uint32_t threads =
            mproof_at_most(threads_of_row[row], code->builder->part->ranks.rows[rank].cores);
        if (seconds > hottest[index]) {
            hottest[index] = seconds;
            own[index].threads = threads;
        }
        if (function->graph)
            add_to_segments(function->graph, place.address, place.address + block->length, seconds,
                            threads);
    }
    for (size_t i = 0; i < code->function_count; i++) {
        struct node_function *function = &code->functions[i];
        own[i].total_seconds =
            own[i].self_seconds + 1e-9 * function->callee_ns - own[i].total_seconds;
        mproof_code_spread_add(&function->spread, code->builder->part->ranks.rows[rank].rank,
                               &own[i]);
        if (function->graph)
            add_to_spreads_of_loops(function->graph, code->builder->part->ranks.rows[rank].rank);
    }
    free(threads_of_row);
    free(hottest);
}

void mproof_code_time_callees(struct node_code *code)
{
    uint32_t samples = 0;
    for (size_t i = 0; i < code->function_count; i++) {
        code->functions[i].callee_ns = code->functions[i].last_sample = 0;
        code->functions[i].spread = (struct mproof_code_spread){0};
    }
    struct mproof_rank_function *own = mproof_allocate(code->function_count + 1, sizeof(*own));
    for (uint32_t rank = 0; rank < code->builder->part->ranks.count; rank++) {
        for (size_t i = 0; i < code->function_count; i++)
            own[i] =
                (struct mproof_rank_function){.total_seconds = 1e-9 * code->functions[i].callee_ns};
        add_rank(code, &code->builder->members[rank], &samples);
        add_to_spreads(code, rank, own);
    }
    free(own);
    code->has_stacked_times = true;
}
