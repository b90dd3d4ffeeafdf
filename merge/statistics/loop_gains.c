/* The loop's measured time shrinks with its instructions, until it meets a roof. */
#include "merge/statistics/loop_gains.h"

#include <string.h>

#include "merge/statistics/node_roofs.h"

#define ENTRY_SECONDS 10e-9  /* for a vector loop's setup, remainder and final sum */
#define LANE_SECONDS 0.25e-9 /* for one lane of a gather */
#define FORK_SECONDS 1e-6    /* to start a team of threads that are awake, and to join it */

static double trips_of(const struct mproof_code_row *row)
{
    return row->iterations / fmax(row->entries, 1);
}

/* By the roofs and not by the lanes, since some cores run a wide vector as two halves. */
static double widening(const struct mproof_node_roofs *roofs, const struct mproof_flop_mix *mix)
{
    double now = 0, then = 0;
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++) {
        for (int width = 0; width < MPROOF_WIDTHS; width++) {
            double flops = mix->flops[precision][width];
            now += flops / roofs->peaks[precision][width][mix->fused].gflops;
            then += flops / roofs->peaks[precision][MPROOF_WIDEST][mix->fused].gflops;
        }
    }
    return mproof_ratio(now, then);
}

/* Of its mean arithmetic instruction. */
static double operand_bytes(const struct mproof_flop_mix *mix)
{
    double bytes = 0, instructions = 0;
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++) {
        double element = precision == MPROOF_SINGLE ? sizeof(float) : sizeof(double);
        for (int width = 0; width < MPROOF_WIDTHS; width++) {
            bytes += mix->flops[precision][width] * element;
            instructions += mix->flops[precision][width] * element /
                            fmax(mproof_vector_bits(width) / 8.0, element);
        }
    }
    return mproof_ratio(bytes, instructions);
}

/*
 * Arithmetic overlaps with the moving of data, but the moves between the levels hardly overlap with
 * each other. Accesses that are not consecutive stay one for each lane.
 */
static double moving_seconds(const struct mproof_code *loop)
{
    const struct mproof_dot *dot = &loop->dot;
    double lanes =
        dot->at[MPROOF_LEVEL_L1].bytes / operand_bytes(&dot->mix) * (1 - loop->unit_share);
    double seconds = fmax(lanes, 0) / loop->threads * LANE_SECONDS;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        seconds +=
            fmax(mproof_ratio(dot->at[level].bytes / 1e9, dot->at[level].roof_gbytes_per_s), 0);
    return seconds;
}

double mproof_vector_speedup(const struct mproof_analysis *analysis,
                             const struct mproof_code_row *row, const struct mproof_code *loop,
                             double most_lanes)
{
    const struct mproof_dot *dot = &loop->dot;
    double factor =
        mproof_at_most(widening(mproof_node_roofs_at(analysis, row->node, 1), &dot->mix),
                       fmin(most_lanes, trips_of(row)));
    if (isnan(factor) || isnan(dot->at[MPROOF_LEVEL_DRAM].bytes) || !(dot->seconds > 0) ||
        row->dependence.features & MPROOF_LOOP_CALLS)
        return NAN;
    /* Wider vectors than those that it loads from scattered places need another layout. */
    if (dot->vector_share > 0.5 && loop->access && strcmp(loop->access, "unit") != 0)
        return NAN;
    double in_core = fmax(dot->seconds / factor, dot->flops / 1e9 / dot->top_gflops);
    double then =
        fmax(in_core, moving_seconds(loop)) + loop->entries / loop->threads * ENTRY_SECONDS;
    return fmax(dot->seconds / then, 1);
}

double mproof_thread_speedup(const struct mproof_analysis *analysis,
                             const struct mproof_code_row *row, double *threads_per_rank)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct mproof_node_total *node = &analysis->workspace->node_totals[row->node];
    double cores = profile->types.rows[profile->nodes.rows[row->node].type].cores;
    double threads = fmin(fmax(row->threads, 1), node->cores);
    double seconds = mproof_ratio(row->total_seconds, threads);
    if (!cores || !node->ranks || !(seconds > 0))
        return NAN;
    double each_now = ceil(threads / node->ranks);
    double factor = fmin(floor(cores / node->ranks) / each_now, floor(trips_of(row)));
    *threads_per_rank = each_now * fmax(factor, 1);
    if (factor <= 1)
        return 1;

    const double *roofs =
        mproof_node_roofs_at(analysis, row->node, (uint32_t)(threads * factor))->gbytes_per_s;
    double at_dram_roof =
        mproof_ratio(row->dependence.nest_dram_bytes / 1e9, roofs[MPROOF_LEVEL_DRAM]);
    double at_l3_roof = mproof_ratio(row->dependence.nest_l3_bytes / 1e9, roofs[MPROOF_LEVEL_L3]);
    double then = fmax(seconds / factor, fmax(at_l3_roof, 0) + at_dram_roof) +
                  row->entries / threads * FORK_SECONDS;
    return isnan(at_dram_roof) ? NAN : fmax(seconds / then, 1);
}

double mproof_job_speedup(const struct mproof_code *loop, double speedup)
{
    return 1 / (1 - mproof_at_most(loop->total_share, 1) * (1 - 1 / speedup));
}
