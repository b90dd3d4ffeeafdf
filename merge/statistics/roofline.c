/* The hierarchical roofline: work takes at least as long as its slowest resource needs. */
#include "merge/statistics/roofline.h"

#include <string.h>

#define GIGA 1e9

static double known_or_zero(double count)
{
    return count > 0 ? count : 0;
}

double mproof_bytes_at(const double *counts, enum mproof_level level, uint32_t dram_source)
{
    switch (level) {
    case MPROOF_LEVEL_L1:
        return counts[MPROOF_L1_BYTES];
    case MPROOF_LEVEL_L2:
        return counts[MPROOF_L2_BYTES];
    case MPROOF_LEVEL_L3:
        return counts[MPROOF_L3_BYTES];
    case MPROOF_LEVEL_HBM:
        return mproof_both_ways(counts[MPROOF_HBM_READ_BYTES], counts[MPROOF_HBM_WRITE_BYTES],
                                dram_source);
    default:
        return mproof_both_ways(counts[MPROOF_DRAM_READ_BYTES], counts[MPROOF_DRAM_WRITE_BYTES],
                                dram_source);
    }
}

void mproof_counts_add(double *sums, const double *counts, uint32_t dram_source)
{
    double added[MPROOF_METRIC_COUNT];
    memcpy(added, counts, sizeof(added));
    added[MPROOF_DRAM_READ_BYTES] = mproof_reads_alone(
        counts[MPROOF_DRAM_READ_BYTES], counts[MPROOF_DRAM_WRITE_BYTES], dram_source);
    added[MPROOF_HBM_READ_BYTES] = mproof_reads_alone(counts[MPROOF_HBM_READ_BYTES],
                                                      counts[MPROOF_HBM_WRITE_BYTES], dram_source);
    mproof_add_each(sums, added, MPROOF_METRIC_COUNT);
}

static bool is_extrapolated(const double *counts)
{
    return counts[MPROOF_FLOPS_EXTRAPOLATED] > 0 || counts[MPROOF_EXTRAPOLATED_NS] > 0;
}

struct mproof_origin mproof_origin_of(const struct mproof_rank_row *rank)
{
    bool from_hardware = rank->flops_source == MPROOF_SOURCE_PAPI;
    bool uses_engine = rank->flops_source == MPROOF_SOURCE_SOFTWARE ||
                       rank->dram_source == MPROOF_SOURCE_MODEL ||
                       (from_hardware && rank->counts[MPROOF_EXTRAPOLATED_NS] >= 0);
    return (struct mproof_origin){rank->flops_source, rank->dram_source, rank->undercounted,
                                  !from_hardware && is_extrapolated(rank->counts), uses_engine};
}

void mproof_origin_add(struct mproof_origin *sum, size_t terms, struct mproof_origin term)
{
    if (!terms)
        *sum = term;
    if (sum->flops_source != term.flops_source)
        sum->flops_source = MPROOF_SOURCE_MIXED;
    if (sum->dram_source != term.dram_source)
        sum->dram_source = MPROOF_SOURCE_MIXED;
    sum->undercounted |= term.undercounted;
    sum->flops_estimated |= term.flops_estimated;
    sum->uses_engine |= term.uses_engine;
}

/* FLOPs of no known width are taken as the widest, and those of no known precision as double. */
static void classify_flops(const double *counts, bool too_fast_for_double,
                           double flops[MPROOF_PRECISIONS][MPROOF_WIDTHS])
{
    double rest = known_or_zero(counts[MPROOF_FLOPS]);
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++) {
        double sum = 0;
        for (int width = 0; width < MPROOF_WIDTHS; width++)
            sum += flops[precision][width] =
                known_or_zero(counts[mproof_flops_of_width(precision, width)]);
        double any_width = known_or_zero(counts[mproof_flops_of_precision(precision)] - sum);
        flops[precision][MPROOF_WIDEST] += any_width;
        rest -= sum + any_width;
    }
    double x87 = mproof_at_most(known_or_zero(counts[MPROOF_FLOPS_X87]), known_or_zero(rest));
    flops[MPROOF_DOUBLE][0] += x87;
    bool narrow = too_fast_for_double || counts[MPROOF_FLOPS_HALF] > 0;
    flops[narrow ? MPROOF_SINGLE : MPROOF_DOUBLE][MPROOF_WIDEST] += known_or_zero(rest - x87);
}

struct mproof_limits mproof_limits_for(const struct mproof_node_roofs *machine,
                                       const double *counts, double seconds)
{
    const struct mproof_peak *usual = &machine->peaks[MPROOF_DOUBLE][MPROOF_WIDEST][true];
    struct mproof_limits limits = {
        .peak_gflops = usual->gflops, .top_gflops = usual->gflops, .peak = usual->name};
    memcpy(limits.gbytes_per_s, machine->gbytes_per_s, sizeof(limits.gbytes_per_s));

    classify_flops(counts, counts[MPROOF_FLOPS] / GIGA > usual->gflops * seconds, limits.mix.flops);
    /* Adders can work beside the FMA units, so even a mixture can reach the FMA roof. */
    bool fused = limits.mix.fused = !(counts[MPROOF_FLOPS_FMA] < 0.01 * counts[MPROOF_FLOPS]);

    double sum = 0, most = 0, time_at_peak = 0, time_at_top = 0;
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++) {
        for (int width = 0; width < MPROOF_WIDTHS; width++) {
            double part = limits.mix.flops[precision][width];
            const struct mproof_peak *peak = &machine->peaks[precision][width][fused];
            sum += part;
            time_at_peak += part / peak->gflops;
            time_at_top += part / machine->peaks[precision][MPROOF_WIDEST][true].gflops;
            if (part > most) {
                most = part;
                limits.peak = peak->name;
            }
        }
    }
    if (sum > 0) {
        limits.peak_gflops = mproof_ratio(sum, time_at_peak);
        limits.top_gflops = mproof_at_least(mproof_ratio(sum, time_at_top), limits.peak_gflops);
    }
    return limits;
}

struct bottleneck {
    double seconds; /* that the work takes at that roof */
    int level;      /* MPROOF_LEVEL_COUNT for the compute roof */
};

/*
 * Unknown without FLOPs and DRAM bytes, for either could be what sets the bound. The exception is
 * hardware that counts L3 bytes alone, as on Neoverse: the bound is then that of L3's roofline.
 */
static struct bottleneck find_bottleneck(double flops, const double *bytes,
                                         const struct mproof_limits *limits)
{
    bool has_l3_roofline = isnan(bytes[MPROOF_LEVEL_L1]) && bytes[MPROOF_LEVEL_L3] >= 0 &&
                           limits->gbytes_per_s[MPROOF_LEVEL_L3] > 0;
    if (isnan(flops) || (isnan(bytes[MPROOF_LEVEL_DRAM]) && !has_l3_roofline))
        return (struct bottleneck){NAN, 0};
    struct bottleneck slowest = {mproof_ratio(flops, limits->peak_gflops * GIGA),
                                 MPROOF_LEVEL_COUNT};
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        double seconds = mproof_ratio(bytes[level], limits->gbytes_per_s[level] * GIGA);
        if (seconds > slowest.seconds || isnan(slowest.seconds))
            slowest = (struct bottleneck){seconds, level};
    }
    return slowest;
}

void mproof_work_add(struct mproof_work *work, const double *counts, double thread_ns,
                     const struct mproof_limits *limits, struct mproof_origin origin)
{
    /* Counts that do not say whether they are extrapolated are taken to be so if their node's are.
     */
    if (!isnan(counts[MPROOF_FLOPS_EXTRAPOLATED]) || !isnan(counts[MPROOF_EXTRAPOLATED_NS]))
        origin.flops_estimated =
            origin.flops_source != MPROOF_SOURCE_PAPI && is_extrapolated(counts);
    double error = counts[MPROOF_FLOPS_ERROR];
    work->flops_error += origin.flops_estimated ? error : known_or_zero(error);
    if (!work->nodes)
        work->limits.peak = limits->peak;
    mproof_origin_add(&work->origin, work->nodes++, origin);
    if (origin.uses_engine) {
        work->thread_ns += thread_ns;
        work->native_ns += known_or_zero(counts[MPROOF_EXTRAPOLATED_NS]);
    }

    double bytes[MPROOF_LEVEL_COUNT];
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        work->bytes[level] += bytes[level] = mproof_bytes_at(counts, level, origin.dram_source);
    mproof_counts_add(work->counts, counts, origin.dram_source);
    mproof_add_each(work->limits.gbytes_per_s, limits->gbytes_per_s, MPROOF_LEVEL_COUNT);
    work->limits.peak_gflops += limits->peak_gflops;
    work->limits.top_gflops += limits->top_gflops;
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++)
        mproof_add_each(work->limits.mix.flops[precision], limits->mix.flops[precision],
                        MPROOF_WIDTHS);
    work->limits.mix.fused |= limits->mix.fused;
    double least_seconds = find_bottleneck(counts[MPROOF_FLOPS], bytes, limits).seconds;
    if (least_seconds != 0)
        work->bound_gflops += counts[MPROOF_FLOPS] / GIGA / least_seconds;
}

static void place_traffic(const struct mproof_work *work, struct mproof_dot *dot)
{
    const double *counts = work->counts;
    double seconds = mproof_own_seconds(dot);
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        double bytes = work->bytes[level];
        dot->at[level] = (struct mproof_level_traffic){
            .bytes = bytes,
            .intensity = mproof_ratio(dot->flops, bytes),
            .gbytes_per_s = mproof_ratio(bytes / GIGA, seconds),
            .roof_gbytes_per_s = work->limits.gbytes_per_s[level],
        };
    }
    const struct mproof_level_traffic *dram = &dot->at[MPROOF_LEVEL_DRAM];
    double roof_bytes = dram->roof_gbytes_per_s * GIGA * seconds;
    dot->dram_read_bytes = counts[MPROOF_DRAM_READ_BYTES];
    dot->dram_write_bytes = counts[MPROOF_DRAM_WRITE_BYTES];
    dot->dram_read_share = mproof_ratio(dot->dram_read_bytes, roof_bytes);
    dot->dram_write_share = mproof_ratio(dot->dram_write_bytes, roof_bytes);
    dot->dram_error_bytes = counts[MPROOF_DRAM_ERROR_BYTES];
}

static void place_mix(const double *counts, struct mproof_dot *dot)
{
    double scalar = counts[MPROOF_FLOPS_DP_SCALAR] + counts[MPROOF_FLOPS_SP_SCALAR] +
                    known_or_zero(counts[MPROOF_FLOPS_X87]);
    /* A routine's FLOPs are fitted to each rank's total, and its mix only to the node's. */
    double parts = counts[MPROOF_FLOPS_DP] + counts[MPROOF_FLOPS_SP] + counts[MPROOF_FLOPS_HALF] +
                   counts[MPROOF_FLOPS_X87];
    double whole = parts > 0 && dot->flops > 0 ? parts : dot->flops;
    dot->vector_share = mproof_at_least(1 - mproof_ratio(scalar, whole), 0);
    dot->single_share = mproof_ratio(counts[MPROOF_FLOPS_SP], whole);
    dot->fma_share = mproof_ratio(counts[MPROOF_FLOPS_FMA], whole);
}

static void place_bound(const struct mproof_work *work, struct mproof_dot *dot)
{
    struct bottleneck slowest = find_bottleneck(dot->flops, work->bytes, &work->limits);
    bool known = slowest.seconds > 0 && !isnan(work->bound_gflops);
    bool computes = slowest.level == MPROOF_LEVEL_COUNT;
    dot->peak_gflops = work->limits.peak_gflops;
    dot->top_gflops = work->limits.top_gflops;
    dot->peak = work->limits.peak;
    dot->mix = work->limits.mix;
    dot->bound_gflops = dot->roof_share = NAN;
    dot->bound = dot->limit = NULL;
    if (known) {
        dot->bound_gflops = work->bound_gflops;
        dot->roof_share = dot->flops > 0 ? mproof_ratio(dot->gflops, dot->bound_gflops)
                                         : mproof_ratio(slowest.seconds, mproof_own_seconds(dot));
        dot->bound = computes ? "compute" : "memory";
        dot->limit = computes ? dot->peak : mproof_level_names[slowest.level];
    }
    dot->speedup = mproof_at_least(mproof_ratio(1, dot->roof_share), 1);
}

static const char *explain_null(const struct mproof_work *work, const struct mproof_dot *dot)
{
    double dram_bytes = dot->at[MPROOF_LEVEL_DRAM].bytes;

    if (isnan(dot->flops))
        return work->origin.flops_source == MPROOF_SOURCE_MIXED
                   ? "FLOPs were not counted on every rank"
                   : "FLOPs were not counted";
    if (isnan(dram_bytes) && !isnan(dot->dram_read_bytes))
        return "per-core events do not count writes to DRAM";
    if (isnan(dram_bytes))
        return work->origin.dram_source == MPROOF_SOURCE_MIXED
                   ? "DRAM bytes were not counted on every rank"
                   : "DRAM bytes were not counted";
    if (isnan(dot->gflops))
        return "it took no measurable time";
    if (!dot->bound && (dot->flops > 0 || dram_bytes > 0 || dot->at[MPROOF_LEVEL_L1].bytes > 0))
        return "there are no roofs";
    return dram_bytes == 0 ? "no bytes moved to or from DRAM" : NULL;
}

void mproof_work_place(const struct mproof_analysis *analysis, const struct mproof_work *work,
                       double seconds, double tool_seconds, struct mproof_dot *dot)
{
    dot->seconds = seconds;
    dot->tool_seconds = tool_seconds;
    dot->time_share = mproof_ratio(mproof_own_seconds(dot), mproof_own_seconds(&analysis->job.dot));
    dot->flops = work->counts[MPROOF_FLOPS];
    dot->flops_error = isnan(dot->flops) ? NAN : work->flops_error;
    dot->flops_estimated = work->origin.flops_estimated;
    /* The engine slows code by a fifth or more, so with less native time a rate is over 3% low. */
    const double least_native_share = 0.85;
    bool is_native = work->native_ns > 0 && work->native_ns >= least_native_share * work->thread_ns;
    /* A delay that is known comes with about as much that is not, such as other ranks' waiting. */
    const double most_tool_share = 0.03;
    dot->rate_estimated =
        work->origin.uses_engine && (!is_native || tool_seconds > most_tool_share * seconds);
    dot->gflops = mproof_ratio(dot->flops / GIGA, mproof_own_seconds(dot));
    place_traffic(work, dot);
    place_mix(work->counts, dot);
    place_bound(work, dot);
    dot->instructions = work->counts[MPROOF_INSTRUCTIONS];
    dot->cycles = work->counts[MPROOF_CYCLES];
    memcpy(dot->extra_events, &work->counts[MPROOF_EXTRA_1], sizeof(dot->extra_events));

    bool has_dram = !isnan(dot->at[MPROOF_LEVEL_DRAM].bytes) || !isnan(dot->dram_read_bytes);
    dot->flops_source = isnan(dot->flops) ? NULL : mproof_source_names[work->origin.flops_source];
    dot->dram_source = has_dram ? mproof_source_names[work->origin.dram_source] : NULL;
    dot->dram_estimated = has_dram;
    dot->undercounted = work->origin.undercounted;
    dot->why_null = explain_null(work, dot);
}

void mproof_dot_place_again(struct mproof_dot *dot)
{
    struct mproof_work work = {.limits = {.peak_gflops = dot->peak_gflops,
                                          .top_gflops = dot->top_gflops,
                                          .peak = dot->peak,
                                          .mix = dot->mix}};
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        work.bytes[level] = dot->at[level].bytes;
        work.limits.gbytes_per_s[level] = dot->at[level].roof_gbytes_per_s;
    }
    work.counts[MPROOF_DRAM_READ_BYTES] = dot->dram_read_bytes;
    work.counts[MPROOF_DRAM_WRITE_BYTES] = dot->dram_write_bytes;
    work.counts[MPROOF_DRAM_ERROR_BYTES] = dot->dram_error_bytes;
    work.bound_gflops =
        dot->flops / GIGA / find_bottleneck(dot->flops, work.bytes, &work.limits).seconds;
    place_traffic(&work, dot);
    place_bound(&work, dot);
}

struct mproof_dot mproof_dot_unknown(void)
{
    struct mproof_work work = {.limits = {.peak_gflops = NAN, .top_gflops = NAN}};
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++)
        work.counts[metric] = NAN;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        work.bytes[level] = work.limits.gbytes_per_s[level] = NAN;
    static const struct mproof_analysis no_job;
    struct mproof_dot dot = {0};
    mproof_work_place(&no_job, &work, NAN, 0, &dot);
    return dot;
}

struct mproof_dot mproof_dot_retimed(struct mproof_dot dot, double seconds)
{
    double faster = mproof_ratio(mproof_own_seconds(&dot), seconds);
    dot.seconds = seconds;
    dot.tool_seconds = 0;
    dot.gflops *= faster;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        dot.at[level].gbytes_per_s *= faster;
    dot.dram_read_share *= faster;
    dot.dram_write_share *= faster;
    dot.roof_share *= faster;
    dot.speedup = mproof_at_least(mproof_ratio(1, dot.roof_share), 1);
    return dot;
}
