/* Makes up the part of one node. */
#include "tests/agent/synthetic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/tree/limits.h"

enum {
    CORES = 128,
    INTERVALS = 100,
    FUNCTIONS = 12,
};

struct maker {
    const struct synthetic_job *job;
    struct mproof_profile *part;
    unsigned short random[3];
    double slowness;
};

static double around(struct maker *maker, double value)
{
    return value * (0.9 + 0.2 * erand48(maker->random));
}

static mproof_text numbered(struct maker *maker, const char *stem, uint32_t number)
{
    char text[64];
    snprintf(text, sizeof(text), "%s%u", stem, number);
    return mproof_profile_intern(maker->part, text);
}

static void add_roof(struct maker *maker, struct mproof_roof roof, double per_core, double most)
{
    for (roof.cores = 1; roof.cores <= CORES; roof.cores *= 2) {
        roof.rate = fmin(per_core * roof.cores, most) / maker->slowness *
                    (1 + 0.01 * erand48(maker->random));
        roof.spread = 0.01;
        *mproof_profile_add_roof(maker->part) = (struct mproof_roof_row){0, roof};
    }
}

static void add_type(struct maker *maker, uint32_t type)
{
    *mproof_profile_add_type(maker->part) = (struct mproof_type_row){
        numbered(maker, "type-", type), numbered(maker, "Imaginary CPU ", type), .cores = CORES};
    add_roof(maker, (struct mproof_roof){.name = "L1"}, 300, INFINITY);
    add_roof(maker, (struct mproof_roof){.name = "L2"}, 120, INFINITY);
    add_roof(maker, (struct mproof_roof){.name = "L3"}, 60, 3000);
    add_roof(maker, (struct mproof_roof){.name = "DRAM"}, 25, 600);
    struct mproof_roof scalar = {
        .name = "DP scalar", .kind = MPROOF_ROOF_COMPUTE, .precision_bits = 64};
    add_roof(maker, scalar, 7, INFINITY);
    struct mproof_roof vector = {.name = "DP AVX FMA",
                                 .kind = MPROOF_ROOF_COMPUTE,
                                 .precision_bits = 64,
                                 .vector_bits = 256,
                                 .fused = 1};
    add_roof(maker, vector, 50, INFINITY);
}

static void make_counts(struct maker *maker, double seconds, uint32_t kind, double *counts)
{
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        counts[metric] = 0;
    for (int i = 0; i < MPROOF_EXTRA_COUNT; i++)
        counts[MPROOF_EXTRA_1 + i] = NAN;
    double lines = around(maker, seconds * 4e7 / (1 + kind % 4));
    double flops = floor(around(maker, seconds * 5e8 * (1 + kind % 7)));
    counts[MPROOF_FLOPS] = counts[MPROOF_FLOPS_DP] = flops;
    counts[MPROOF_FLOPS_DP_256] = counts[MPROOF_FLOPS_FMA] = 8 * floor(flops * 0.1);
    counts[MPROOF_FLOPS_DP_SCALAR] = flops - counts[MPROOF_FLOPS_DP_256];
    counts[MPROOF_L1_BYTES] = 4 * floor(around(maker, 2 * flops));
    counts[MPROOF_WATCHED_BYTES] = floor(around(maker, 0.1 * flops));
    counts[MPROOF_DRAM_READ_BYTES] = 64 * floor(lines);
    counts[MPROOF_DRAM_WRITE_BYTES] = 64 * floor(around(maker, lines / 3));
    counts[MPROOF_DRAM_ERROR_BYTES] = floor(around(maker, lines));
    counts[MPROOF_L2_BYTES] = 64 * floor(around(maker, 3 * lines));
    counts[MPROOF_L3_BYTES] = 64 * floor(around(maker, 2 * lines));
    counts[MPROOF_INSTRUCTIONS] = floor(around(maker, flops));
    counts[MPROOF_TOOL_NS] = floor(around(maker, seconds * 2e7));
    counts[MPROOF_THREAD_BUSY_NS] = floor(seconds * 1e9);
    counts[MPROOF_CYCLES] = counts[MPROOF_HBM_READ_BYTES] = counts[MPROOF_HBM_WRITE_BYTES] = NAN;
}

static void add_rank(struct maker *maker, uint32_t number)
{
    struct mproof_profile *part = maker->part;
    struct mproof_rank_row *rank = mproof_profile_add_rank(part);
    *rank = (struct mproof_rank_row){.rank = number,
                                     .flops_source = MPROOF_SOURCE_SOFTWARE,
                                     .dram_source = MPROOF_SOURCE_MODEL,
                                     .cores = 1};
    for (uint32_t phase = 0; phase < maker->job->phases || phase == 0; phase++) {
        double planned = 5.0 + phase % 11, counts[MPROOF_METRIC_COUNT];
        double useful = mproof_storable_seconds(around(maker, 0.6 * planned * maker->slowness));
        double seconds =
            fmax(useful, mproof_storable_seconds(planned + 0.01 * erand48(maker->random)));
        struct mproof_times times = {
            seconds, seconds - useful,
            mproof_storable_seconds(around(maker, 0.7 * (seconds - useful)))};
        make_counts(maker, useful / maker->slowness, phase, counts);
        rank->times.seconds += times.seconds;
        rank->times.mpi_seconds += times.mpi_seconds;
        rank->times.wait_seconds += times.wait_seconds;
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            rank->counts[metric] += counts[metric];
        if (phase == maker->job->phases)
            break;
        struct mproof_rank_phase_row *row = mproof_profile_add_rank_phase(part);
        *row = (struct mproof_rank_phase_row){
            .rank = (uint32_t)part->ranks.count - 1, .phase = phase, .calls = 1000, .times = times};
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++) {
            part->node_phases.rows[phase].counts[metric] += counts[metric];
            if (metric < MPROOF_BASIC_METRIC_COUNT)
                row->counts[metric] = counts[metric];
        }
    }
}

static void add_rank_details(struct maker *maker, uint32_t row)
{
    const struct mproof_rank_row *rank = &maker->part->ranks.rows[row];
    struct mproof_thread_row *thread = mproof_profile_add_thread(maker->part);
    thread->rank = row;
    thread->busy_seconds = rank->times.seconds - rank->times.mpi_seconds;
    for (int metric = 0; metric < MPROOF_BASIC_METRIC_COUNT; metric++)
        thread->counts[metric] = rank->counts[metric];
    for (uint32_t step = 1; step < maker->job->ranks && step < 1000; step *= 10) {
        struct mproof_message_row *message = mproof_profile_add_message(maker->part);
        message->from = rank->rank;
        message->to = (rank->rank + step) % maker->job->ranks;
        message->messages = 1000;
        message->bytes = floor(around(maker, 1e9 / step));
    }
}

static void add_node_details(struct maker *maker)
{
    static const char *const names[] = {"MPI_Allreduce", "MPI_Isend", "MPI_Waitall", "MPI_Bcast"};
    struct mproof_profile *part = maker->part;
    struct mproof_times times = part->ranks.rows[0].times;
    double ranks = (double)part->ranks.count, busy = ranks * (times.seconds - times.mpi_seconds);
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        struct mproof_location where = {numbered(maker, "kernel", i),
                                        mproof_profile_intern(part, "solver"),
                                        mproof_profile_intern(part, "solver.c"), 100 * (i + 1)};
        struct mproof_call_row *call = mproof_profile_add_call(part);
        call->name = mproof_profile_intern(part, names[i % 4]);
        call->site = where;
        call->sizes[i + 1] = call->calls = 1000 * ranks;
        call->bytes = call->calls * pow(4, i);
        call->seconds = ranks * times.mpi_seconds / FUNCTIONS;
        call->wait_seconds = ranks * times.wait_seconds / FUNCTIONS;
        for (uint32_t depth = 0; depth < 2; depth++) {
            struct mproof_code_row *code = mproof_profile_add_code(part);
            double seconds = busy * ldexp(depth ? 0.9 : 0.1, -1 - (int)i);
            *code = (struct mproof_code_row){.depth = depth,
                                             .where = where,
                                             .offset = 4096 * (i + 1) + 64 * depth,
                                             .phase = i < part->phases.count ? i : MPROOF_NO_ROW,
                                             .threads = (uint32_t)ranks,
                                             .self_seconds = seconds,
                                             .total_seconds = depth ? seconds : 10 * seconds,
                                             .entries = 1000,
                                             .iterations = 1e9 * depth,
                                             .unit_accesses = 1};
            make_counts(maker, seconds, i, code->counts);
        }
    }
    for (uint32_t i = 0; i < INTERVALS; i++) {
        double seconds = times.seconds / INTERVALS;
        *mproof_profile_add_series(part) =
            (struct mproof_series_row){0,
                                       i * seconds,
                                       seconds,
                                       floor(around(maker, ranks * seconds * 1e9)),
                                       floor(around(maker, ranks * seconds * 1e9)),
                                       around(maker, 0.4)};
    }
    *mproof_profile_add_point(part) =
        (struct mproof_point_row){mproof_profile_intern(part, "accelerator kernel"), 1e13, 1e12, 2};
    *mproof_profile_add_warning(part) =
        (struct mproof_warning_row){mproof_profile_intern(part, "this job is made up"),
                                    part->ranks.rows[0].rank, (uint32_t)ranks, 0};
}

/* The main loop calls one routine for each phase, and all further rows lie below those. */
static void replace_phases_by_tree(struct maker *maker)
{
    struct mproof_profile *part = maker->part;
    uint32_t phases = maker->job->phases, rows = mproof_most_tree_rows(maker->job->nodes);
    uint32_t stored = fmin(rows, (double)mproof_most_rank_tree_rows(maker->job->ranks));
    double ranks = (double)part->ranks.count, share = 1.0 / (stored - 1);
    const struct mproof_times times = part->ranks.rows->times;
    part->phases.count = part->rank_phases.count = part->node_phases.count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        struct mproof_tree_row *row = mproof_profile_add_tree(part);
        double seconds = i ? around(maker, ranks * times.seconds / rows) : 0;
        *row = (struct mproof_tree_row){.caller = !i           ? MPROOF_NO_ROW
                                                  : i > phases ? i - phases
                                                               : 0,
                                        .kind = i ? MPROOF_TREE_ROUTINE : MPROOF_TREE_PROGRAM,
                                        .name = numbered(maker, "routine", i),
                                        .library = part->program,
                                        .samples = floor(250 * seconds),
                                        .entries = floor(100 * seconds),
                                        .seconds = mproof_storable_figure(seconds),
                                        .mpi_seconds = mproof_storable_figure(0.4 * seconds)};
        make_counts(maker, seconds, i, row->counts);
        for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
            row->counts[metric] = mproof_storable_figure(row->counts[metric]);
    }
    for (uint32_t rank = 0; rank < part->ranks.count; rank++)
        for (uint32_t row = 1; row < stored; row++)
            *mproof_profile_add_rank_tree(part) = (struct mproof_rank_tree_row){
                rank, row, mproof_storable_figure(around(maker, share * times.seconds)),
                mproof_storable_figure(around(maker, share * times.mpi_seconds)),
                mproof_storable_figure(around(maker, 1 / ranks))};
}

struct mproof_profile *synthetic_part(const struct synthetic_job *job, uint32_t node)
{
    struct mproof_profile *part = mproof_profile_new();
    uint32_t type = node % job->types;
    struct maker maker = {
        job,
        part,
        {(unsigned short)job->seed, (unsigned short)node, (unsigned short)(node * 40503)},
        1 + 0.25 * type / job->types};
    part->job = numbered(&maker, "synthetic", job->seed);
    part->program = part->command = mproof_profile_intern(part, "solver");
    part->world_size = job->ranks;
    add_type(&maker, type);
    for (uint32_t phase = 0; phase < job->phases; phase++) {
        *mproof_profile_add_phase(part) = (struct mproof_phase_row){
            numbered(&maker, "phase", phase), MPROOF_NO_ROW, false, false};
        mproof_profile_add_node_phase(part)->phase = phase;
    }

    uint64_t first = job->round_robin ? node : (uint64_t)node * job->ranks / job->nodes;
    uint64_t end = job->round_robin ? job->ranks : (uint64_t)(node + 1) * job->ranks / job->nodes;
    for (uint64_t rank = first; rank < end; rank += job->round_robin ? job->nodes : 1)
        add_rank(&maker, (uint32_t)rank);
    uint32_t cores = part->ranks.count < CORES ? (uint32_t)part->ranks.count : CORES;
    *mproof_profile_add_node(part) = (struct mproof_node_row){
        .name = numbered(&maker, "node", node), .cores_used = cores, .started_seconds = 1.8e9};
    if (job->has_tree)
        replace_phases_by_tree(&maker);
    if (job->details) {
        for (uint32_t row = 0; row < part->ranks.count; row++)
            add_rank_details(&maker, row);
        add_node_details(&maker);
    }
    return part;
}
