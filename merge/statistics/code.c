/* Functions and loops, joined over nodes. */
#include <stdlib.h>
#include <string.h>

#include "merge/statistics/dependence.h"
#include "merge/statistics/roofline.h"
#include "merge/statistics/steps.h"
#include "merge/tree/sampling.h"

static const char *name_code(const struct mproof_analysis *analysis,
                             const struct mproof_code_row *row)
{
    struct mproof_location where = row->where;
    where.function = row->inlined ?: where.function;
    if (!row->depth && where.function)
        where.line = 0;
    const char *name = mproof_describe_location(analysis, &where);
    if (where.line || (where.function && !row->depth))
        return name;
    return mproof_kept_text("%s at 0x%llx", name ? name : "code", (unsigned long long)row->offset);
}

static void describe_accesses(struct mproof_code *code)
{
    double accesses = code->unit_share + code->strided_share + code->irregular_share;
    code->unit_share = mproof_ratio(code->unit_share, accesses);
    code->strided_share = mproof_ratio(code->strided_share, accesses);
    code->irregular_share = mproof_ratio(code->irregular_share, accesses);
    if (code->unit_share >= 0.75) /* one gathered array beside two streams already sets the pace */
        code->access = "unit";
    else if (accesses > 0)
        code->access = code->strided_share > code->irregular_share ? "strided" : "irregular";
}

/* Threads that come and go are many, but no more ran at once than there were cores for. */
static double count_threads(const struct mproof_node_total *total,
                            const struct mproof_code_row *row)
{
    return fmin(fmax(row->threads, 1), fmax(total->cores, (double)total->rank_cores));
}

/*
 * Threads need not run the same code at the same time. Each can then draw more than its part of a
 * shared roof, up to what one core reaches alone.
 */
static void allow_for_staggered_threads(const struct mproof_node_roofs *one_core,
                                        const struct mproof_code_row *row, uint32_t dram_source,
                                        double threads, struct mproof_limits *limits)
{
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
        double drawn = mproof_ratio(mproof_bytes_at(row->counts, level, dram_source) / 1e9,
                                    row->self_seconds / threads);
        limits->gbytes_per_s[level] =
            mproof_at_least(limits->gbytes_per_s[level],
                            mproof_at_most(drawn, threads * one_core->gbytes_per_s[level]));
    }
}

static void add_node(const struct mproof_analysis *analysis, const struct mproof_code_row *row,
                     bool is_uneven, struct mproof_work *work, struct mproof_code *code)
{
    const struct mproof_node_total *total = &analysis->workspace->node_totals[row->node];
    double threads = count_threads(total, row);
    if (is_uneven)
        threads = fmin(threads, fmax(row->spread.busy_threads, 1));
    struct mproof_limits limits = mproof_limits_for(
        mproof_node_roofs_at(analysis, row->node, (uint32_t)fmin(threads, total->cores)),
        row->counts, row->self_seconds / threads);
    allow_for_staggered_threads(mproof_node_roofs_at(analysis, row->node, 1), row,
                                total->origin.dram_source, threads, &limits);
    /* Rows that say what was extrapolated are the engine's, whatever counted the node's totals. */
    struct mproof_origin origin = total->origin;
    if (!isnan(row->counts[MPROOF_EXTRAPOLATED_NS])) {
        origin.flops_source = MPROOF_SOURCE_SOFTWARE;
        if (origin.dram_source == MPROOF_SOURCE_CORE)
            origin.dram_source = MPROOF_SOURCE_MODEL;
    }
    mproof_work_add(work, row->counts, row->self_seconds * 1e9, &limits, origin);

    code->threads += threads;
    code->entries += row->entries;
    code->iterations += row->iterations;
    code->gathers += row->gathers;
    code->divides += row->divides;
    code->square_roots += row->square_roots;
    code->conversions += row->conversions;
    code->unit_share += row->unit_accesses;
    code->strided_share += row->strided_accesses;
    code->irregular_share += row->irregular_accesses;
}

/* How the time of a function or loop lies over the ranks that ran it. */
struct spread {
    double threads, busy_threads, mean_seconds, mean_total_seconds;
    double longest_seconds, longest_total_seconds, slowest_rank; /* unknown in old profiles */
};

static struct spread find_spread(const struct mproof_analysis *analysis, const uint32_t *rows,
                                 size_t count)
{
    struct spread spread = {
        .longest_seconds = NAN, .longest_total_seconds = NAN, .slowest_rank = NAN};
    for (size_t i = 0; i < count; i++) {
        const struct mproof_code_row *row = &analysis->profile->code.rows[rows[i]];
        spread.threads += count_threads(&analysis->workspace->node_totals[row->node], row);
        spread.busy_threads += row->spread.busy_threads;
        spread.mean_seconds += row->self_seconds;
        spread.mean_total_seconds += row->total_seconds;
        if (row->spread.longest_seconds > fmax(spread.longest_seconds, 0))
            spread.slowest_rank = row->spread.slowest_rank;
        spread.longest_seconds = fmax(spread.longest_seconds, row->spread.longest_seconds);
        spread.longest_total_seconds =
            fmax(spread.longest_total_seconds, row->spread.longest_total_seconds);
    }
    spread.mean_seconds /= spread.threads;
    spread.mean_total_seconds /= spread.threads;
    return spread;
}

/* As for a phase, the slowest rank gives the time, unless chance alone has made it the slowest. */
static double elapsed_seconds(const struct mproof_analysis *analysis, double mean, double longest,
                              double threads)
{
    double seconds =
        mproof_sampled_excess_is_real(analysis, mean, longest, threads, NAN) ? longest : mean;
    return mproof_at_most(seconds, mproof_own_seconds(&analysis->job.dot));
}

static void join_rows(const struct mproof_analysis *analysis, const uint32_t *rows, size_t count,
                      struct mproof_code *code)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct mproof_code_row *longest = &profile->code.rows[rows[0]];
    struct mproof_work work = {0};
    struct spread spread = find_spread(analysis, rows, count);
    double seconds =
        elapsed_seconds(analysis, spread.mean_seconds, spread.longest_seconds, spread.threads);
    for (size_t i = 0; i < count; i++) {
        const struct mproof_code_row *row = &profile->code.rows[rows[i]];
        add_node(analysis, row, seconds > spread.mean_seconds, &work, code);
        if (row->self_seconds > longest->self_seconds)
            longest = row;
    }
    mproof_work_place(analysis, &work, seconds, 0, &code->dot);
    /* As for a phase, the share is that of the mean rank among those that spend time in it. */
    if (seconds > spread.mean_seconds)
        code->dot.time_share *=
            fmin(spread.mean_seconds * fmax(spread.threads / spread.busy_threads, 1) / seconds, 1);
    code->dot.name = name_code(analysis, longest);
    mproof_dot_judge_samples(analysis, &code->dot, spread.mean_seconds * spread.threads, NAN);
    /* Any callee may have the time of its slowest rank, which must fit into this. */
    double in_callees = fmax(spread.longest_total_seconds - spread.longest_seconds,
                             spread.mean_total_seconds - spread.mean_seconds);
    code->total_seconds =
        mproof_at_most(seconds + fmax(in_callees, 0), mproof_own_seconds(&analysis->job.dot));
    code->load_balance =
        mproof_at_most(mproof_ratio(spread.mean_seconds, spread.longest_seconds), 1);
    code->slowest_rank = spread.slowest_rank;
    code->total_share = mproof_ratio(code->total_seconds, mproof_own_seconds(&analysis->job.dot));
    memcpy(code->counts, work.counts, sizeof(code->counts));
    describe_accesses(code);
    mproof_analyse_dependence(analysis, rows, count, code);

    code->function = mproof_analysis_text(analysis, longest->where.function);
    code->routine = mproof_analysis_text(analysis, longest->inlined) ?: code->function;
    code->object = mproof_analysis_text(analysis, longest->where.object);
    code->file = mproof_analysis_text(analysis, longest->where.file);
    code->line = longest->where.line ? (double)longest->where.line : NAN;
    code->depth = longest->depth;
    if (longest->phase != MPROOF_NO_ROW)
        code->phase = mproof_analysis_name(analysis, profile->phases.rows[longest->phase].name);
}

static int compare_code(const void *a, const void *b)
{
    const struct mproof_code *first = a, *second = b;
    int order = mproof_larger_first(first->dot.seconds, second->dot.seconds);
    return order ?: strcmp(first->dot.name, second->dot.name);
}

void mproof_analyse_code(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_keys keys = {0};
    uint32_t *numbers = mproof_kept_array(profile->code.count, uint32_t);
    for (size_t i = 0; i < profile->code.count; i++) {
        const struct mproof_code_row *row = &profile->code.rows[i];
        uint64_t key[] = {row->where.function, row->where.object, row->depth, row->offset};
        numbers[i] = mproof_keys_number(&keys, key, sizeof(key));
    }
    struct mproof_buckets places =
        mproof_buckets_sort(numbers, sizeof(*numbers), profile->code.count, keys.count, NULL);
    /* Functions fill the array from the front, and loops from the back. */
    struct mproof_code *all = mproof_kept_array(keys.count, struct mproof_code);
    for (size_t i = 0; i < keys.count; i++) {
        const uint32_t *rows = &places.items[places.starts[i]];
        bool is_loop = profile->code.rows[rows[0]].depth > 0;
        join_rows(
            analysis, rows, places.starts[i + 1] - places.starts[i],
            &all[is_loop ? keys.count - ++analysis->loops.count : analysis->functions.count++]);
    }
    mproof_keys_clear(&keys);
    analysis->functions.rows = all;
    analysis->loops.rows = all + analysis->functions.count;
    qsort(analysis->functions.rows, analysis->functions.count, sizeof(*all), compare_code);
    qsort(analysis->loops.rows, analysis->loops.count, sizeof(*all), compare_code);
}
