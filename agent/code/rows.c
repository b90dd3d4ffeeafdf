/* The part's table of functions and loops. */
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "agent/code/graph.h"
#include "common/memory.h"

enum {
    MOST_FUNCTIONS = 200,
    WELL_WATCHED_ITERATIONS = 32,
    LOOPS_ALWAYS_LISTED = 8, /* in a function with more, a loop needs the share below */
};
static const double least_loop_share = 1e-4;

/* What a function or a loop adds up to. */
struct total {
    struct figures figures;
    const struct node_block *hottest;
    double inner_ns;
    bool has_worked; /* it or a loop inside it, though the timer can miss a brief one */
    uint32_t threads;
};

static void add_segment(struct total *total, const struct segment *segment)
{
    if (!segment->block)
        return;
    for (int i = 0; i < MPROOF_BLOCK_SUMS; i++)
        total->figures.sums[i] += segment->figures.sums[i];
    for (int i = 0; i < MPROOF_METRIC_COUNT; i++)
        total->figures.counts[i] += segment->figures.counts[i];
    for (int i = 0; i < TRAIT_COUNT; i++)
        total->figures.traits[i] += segment->figures.traits[i];
    if (!total->hottest ||
        segment->block->sums[MPROOF_BLOCK_NS] > total->hottest->sums[MPROOF_BLOCK_NS])
        total->hottest = segment->block;
    if (segment->block->threads > total->threads)
        total->threads = segment->block->threads;
}

static void fill_counts(double *counts, const struct figures *figures, mproof_metric_set known)
{
    static const uint8_t traffic[] = {MPROOF_L2_BYTES, MPROOF_L3_BYTES, MPROOF_DRAM_READ_BYTES,
                                      MPROOF_DRAM_WRITE_BYTES, MPROOF_DRAM_ERROR_BYTES};
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        counts[metric] = (WORK_METRICS | MPROOF_EXTRAPOLATION_METRICS) & MPROOF_METRIC_BIT(metric)
                             ? figures->counts[metric]
                             : NAN;
    counts[MPROOF_TOOL_NS] = 0;
    const double *sums = figures->sums;
    double native_share = sums[MPROOF_BLOCK_EXTRAPOLATED_RUNS] / fmax(sums[MPROOF_BLOCK_RUNS], 1);
    counts[MPROOF_EXTRAPOLATED_NS] = round(sums[MPROOF_BLOCK_NS] * fmin(native_share, 1));
    counts[MPROOF_L1_BYTES] += round(figures->sums[MPROOF_BLOCK_STRING_BYTES]);
    for (size_t i = 0; i < sizeof(traffic) && known & MPROOF_METRIC_BIT(MPROOF_L2_BYTES); i++)
        counts[traffic[i]] =
            round(figures->counts[traffic[i]] + figures->sums[MPROOF_BLOCK_L2_BYTES + i]);
}

static struct mproof_code_row *add_row(const struct node_code *code,
                                       const struct node_function *function,
                                       const struct total *total, uint64_t address,
                                       double callee_ns)
{
    struct mproof_profile *part = code->builder->part;
    struct mproof_object *object = function->blocks->object;
    struct mproof_source_line source = mproof_symbols_line(object, address);
    const double *sums = total->figures.sums, *traits = total->figures.traits;
    struct mproof_code_row *row = mproof_profile_add_code(part);
    *row = (struct mproof_code_row){
        .where = {mproof_profile_intern(part, function->symbol.name),
                  mproof_profile_intern(part, mproof_symbols_object_name(object)),
                  mproof_profile_intern(part, source.file), source.line},
        .offset = address,
        .phase = total->hottest->phase,
        .threads = total->threads,
        .self_seconds = sums[MPROOF_BLOCK_NS] * 1e-9,
        .total_seconds = (sums[MPROOF_BLOCK_NS] + total->inner_ns + callee_ns) * 1e-9,
        .spread = {.longest_seconds = NAN, .longest_total_seconds = NAN},
        .gathers = traits[TRAIT_GATHER],
        .divides = traits[TRAIT_DIVIDE],
        .square_roots = traits[TRAIT_SQUARE_ROOT],
        .conversions = traits[TRAIT_CONVERSION],
        .unit_accesses = sums[MPROOF_BLOCK_UNIT_ACCESSES],
        .strided_accesses = sums[MPROOF_BLOCK_STRIDED_ACCESSES],
        .irregular_accesses = sums[MPROOF_BLOCK_IRREGULAR_ACCESSES],
    };
    fill_counts(row->counts, &total->figures, code->known);
    return row;
}

static void add_loop_row(const struct node_code *code, const struct node_function *function,
                         const struct loop *loop, const struct total *total)
{
    struct mproof_code_row *row = add_row(code, function, total, loop->branch, loop->callee_ns);
    row->depth = loop->depth;
    row->spread = loop->spread;
    row->dependence = loop->dependence;
    row->inlined = mproof_profile_intern(
        code->builder->part, mproof_symbols_inlined_at(function->blocks->object, loop->branch));
    row->entries = round(loop->entries);
    row->iterations = round(loop->iterations);
    /* Generated code lies elsewhere in each process, so it is known by its bytes. */
    const struct node_block *header = function->graph->segments[loop->header].block;
    if (header && header->is_generated) {
        size_t skipped = function->graph->segments[loop->header].address - header->address;
        row->offset = crc32(0, header->code + skipped, header->length - skipped);
    }
}

static void add_rows(const struct node_code *code, const struct node_function *function)
{
    const struct function_graph *graph = function->graph;
    struct total whole = {0}, *loops = mproof_allocate(graph->loop_count + 1, sizeof(*loops));
    for (size_t i = 0; i < graph->segment_count; i++) {
        add_segment(&whole, &graph->segments[i]);
        if (graph->segments[i].loop != NO_LOOP)
            add_segment(&loops[graph->segments[i].loop], &graph->segments[i]);
    }
    for (size_t i = graph->loop_count; i--;) {
        loops[i].has_worked |= loops[i].figures.counts[MPROOF_FLOPS] > 0 ||
                               graph->loops[i].dependence.iterations >= WELL_WATCHED_ITERATIONS;
        if (graph->loops[i].parent == NO_LOOP)
            continue;
        struct total *outer = &loops[graph->loops[i].parent];
        outer->inner_ns += loops[i].inner_ns + loops[i].figures.sums[MPROOF_BLOCK_NS];
        outer->has_worked |= loops[i].has_worked;
    }

    if (whole.hottest) {
        struct mproof_code_row *row =
            add_row(code, function, &whole, function->symbol.start, function->callee_ns);
        const struct segment *entry = graph->segments;
        bool is_header = entry->loop != NO_LOOP && !graph->loops[entry->loop].header;
        row->entries = entry->address != function->symbol.start ? NAN
                       : is_header                              ? graph->loops[entry->loop].entries
                                                                : entry->runs;
        row->iterations = NAN;
        row->spread = function->spread;
        /* Generated code lies elsewhere in each process, so it is known by its name alone. */
        row->offset = function->blocks->is_generated ? 0 : row->offset;
    }
    for (size_t i = 0; i < graph->loop_count; i++) {
        double ns =
            loops[i].figures.sums[MPROOF_BLOCK_NS] + loops[i].inner_ns + graph->loops[i].callee_ns;
        if (loops[i].hottest && (ns > least_loop_share * code->ns ||
                                 (loops[i].has_worked && graph->loop_count <= LOOPS_ALWAYS_LISTED)))
            add_loop_row(code, function, &graph->loops[i], &loops[i]);
    }
    free(loops);
}

/* Segment by segment, since some may be of routines that were inlined. */
static void give_counts_to_tree(const struct node_code *code, const struct node_function *function)
{
    const struct function_graph *graph = function->graph;
    for (const struct segment *segment = graph->segments;
         segment < graph->segments + graph->segment_count; segment++) {
        if (!segment->block)
            continue;
        double counts[MPROOF_METRIC_COUNT];
        fill_counts(counts, &segment->figures, code->known);
        double *sums = mproof_part_function_counts(code->builder, function->blocks->object,
                                                   function->blocks->address, segment->address);
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            sums[metric] += counts[metric];
    }
}

static double importance(const struct node_function *function, const struct node_code *code)
{
    return (function->ns + function->callee_ns) / (code->ns + 1) +
           function->weight / (code->weight + 1) + function->flops / (code->flops + 1);
}

static int by_importance(const void *a, const void *b, void *code)
{
    double first = importance(*(struct node_function *const *)a, code);
    double second = importance(*(struct node_function *const *)b, code);
    return (first < second) - (first > second);
}

/* Replaying the watches is half of a save, and its core would be missed by a rank of a short job.
 */
static bool is_young_and_running(const struct mproof_profile *part)
{
    const double young_seconds = 60;
    for (size_t i = 0; i < part->ranks.count; i++)
        if (part->ranks.rows[i].ending != MPROOF_STILL_RUNNING ||
            part->ranks.rows[i].times.seconds > young_seconds)
            return false;
    return true;
}

void mproof_part_add_code(struct mproof_part_builder *builder)
{
    struct node_code gathered, *code = &gathered;
    mproof_code_gather(builder, code);
    mproof_code_time_callees(code);
    struct node_function **ranking =
        mproof_allocate(code->function_count + 1, sizeof(struct node_function *));
    for (size_t i = 0; i < code->function_count; i++) {
        ranking[i] = &code->functions[i];
        code->ns += ranking[i]->ns;
        code->weight += ranking[i]->weight;
        code->flops += ranking[i]->flops;
    }
    qsort_r(ranking, code->function_count, sizeof(struct node_function *), by_importance, code);

    size_t listed = mproof_at_most(code->function_count, MOST_FUNCTIONS);
    for (size_t i = 0; i < listed; i++) {
        ranking[i]->graph = mproof_graph_build(ranking[i]);
        mproof_graph_find_loops(ranking[i]->graph);
    }
    mproof_code_time_callees(code); /* again, now with loops */
    if (!is_young_and_running(builder->part))
        mproof_code_find_dependences(code);
    for (size_t i = 0; i < code->function_count; i++) {
        struct node_function *function = ranking[i];
        if (i < listed)
            add_rows(code, function);
        else if (mproof_part_has_sampled(builder, function->blocks->object,
                                         function->blocks->address))
            function->graph = mproof_graph_build(function);
        else
            continue;
        give_counts_to_tree(code, function);
        mproof_graph_free(function->graph);
    }
    free(ranking);
    free(code->functions);
    free(code->blocks);
}
