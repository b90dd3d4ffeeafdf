/*
 * The engine counts functions, whoever calls them. Each function's counts are divided among its
 * calls as its samples of work are, and its traffic as its time is. Without the engine, samples
 * have hardware counts of their own.
 */
#include <math.h>
#include <stdlib.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

/* These are not in a function's counts, and follow from its samples instead. */
static const mproof_metric_set sampled_metrics =
    MPROOF_METRIC_BIT(MPROOF_TOOL_NS) | MPROOF_METRIC_BIT(MPROOF_THREAD_BUSY_NS);
/* These do not add up to the node's. */
static const mproof_metric_set errors =
    MPROOF_METRIC_BIT(MPROOF_FLOPS_ERROR) | MPROOF_METRIC_BIT(MPROOF_DRAM_ERROR_BYTES);

/* The one whose counts it has a share of. */
static uint32_t counted_routine(const struct visit *visit)
{
    return visit->inlined ?: visit->routine;
}

/*
 * A brief function is mostly run as a part of its caller's trace, to which the samples of work then
 * go. Its time is the better guide.
 */
static enum mproof_frame_figure choose_guide(const double *counts, const double *sampled,
                                             bool of_flops)
{
    if (of_flops && sampled[MPROOF_FRAME_WORK_FLOPS] > counts[MPROOF_FLOPS] / 2)
        return MPROOF_FRAME_WORK_FLOPS;
    return sampled[MPROOF_FRAME_WORK_INSTRUCTIONS] > counts[MPROOF_INSTRUCTIONS] / 2 ||
                   sampled[MPROOF_FRAME_CPU_NS] <= 0
               ? MPROOF_FRAME_WORK_INSTRUCTIONS
               : MPROOF_FRAME_CPU_NS;
}

static double share_of(const double *part, const double *whole, enum mproof_frame_figure guide)
{
    return whole[guide] > 0 ? part[guide] / whole[guide] : 0;
}

static double add_function_share(double *sums, const struct visit *visit, const double *counts,
                                 const double *sampled)
{
    const mproof_metric_set flops = MPROOF_FLOP_MIX_METRICS | MPROOF_METRIC_BIT(MPROOF_FLOPS) |
                                    MPROOF_METRIC_BIT(MPROOF_FLOPS_MASKED) |
                                    MPROOF_METRIC_BIT(MPROOF_FLOPS_EXTRAPOLATED) |
                                    MPROOF_METRIC_BIT(MPROOF_FLOPS_ERROR);
    const mproof_metric_set traffic =
        MPROOF_METRIC_BIT(MPROOF_L2_BYTES) | MPROOF_METRIC_BIT(MPROOF_L3_BYTES) |
        MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES) | MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES) |
        MPROOF_METRIC_BIT(MPROOF_DRAM_ERROR_BYTES);
    double of_flops = share_of(visit->figures, sampled, choose_guide(counts, sampled, true));
    double of_rest = share_of(visit->figures, sampled, choose_guide(counts, sampled, false));
    /* The same instructions take longer for a caller whose data are not in the cache. */
    double of_traffic = sampled[MPROOF_FRAME_CPU_NS] > 0
                            ? share_of(visit->figures, sampled, MPROOF_FRAME_CPU_NS)
                            : of_rest;
    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++) {
        mproof_metric_set bit = MPROOF_METRIC_BIT(metric);
        if (!(sampled_metrics & bit))
            sums[metric] += counts[metric] * (flops & bit     ? of_flops
                                              : traffic & bit ? of_traffic
                                                              : of_rest);
    }
    /* An instruction stands in for a sixteenth of a FLOP, so that code without any has work too. */
    return counts[MPROOF_FLOPS] * of_flops + counts[MPROOF_INSTRUCTIONS] * of_rest / 16;
}

/* A share p that rests on n samples has a variance of p(1 - p) / n. */
static void add_errors_of_shares(struct call_tree *tree,
                                 const double (*sampled)[MPROOF_FRAME_FIGURES])
{
    struct mproof_keys keys = {0};
    struct part {
        uint32_t row, routine;
        double share;
    };
    TREE_LIST(struct part) parts = {0};
    for (const struct visit *visit = tree->visits.rows;
         visit < tree->visits.rows + tree->visits.count; visit++) {
        const double *counts = counted_routine(visit) == MPROOF_NO_ROW
                                   ? NULL
                                   : tree->routines.rows[counted_routine(visit)].counts;
        if (!counts || !(counts[MPROOF_FLOPS] > 0))
            continue;
        uint32_t key[] = {tree->calls.rows[visit->call].row, counted_routine(visit)};
        uint32_t number = mproof_keys_number(&keys, key, sizeof(key));
        if (number == parts.count)
            TREE_APPEND(parts, key[0], key[1], 0);
        const double *own = sampled[counted_routine(visit)];
        parts.rows[number].share += share_of(visit->figures, own, choose_guide(counts, own, true));
    }
    for (size_t i = 0; i < parts.count; i++) {
        struct part part = parts.rows[i];
        const double *own = sampled[part.routine],
                     *counts = tree->routines.rows[part.routine].counts;
        bool by_time = choose_guide(counts, own, true) == MPROOF_FRAME_CPU_NS;
        double samples = fmax(own[by_time ? MPROOF_FRAME_SAMPLES : MPROOF_FRAME_WORK_SAMPLES], 1);
        const double rounding = 1e-9;
        if (part.share < 1 - rounding)
            tree->builder->part->tree.rows[part.row].counts[MPROOF_FLOPS_ERROR] +=
                2 * counts[MPROOF_FLOPS] * sqrt(part.share * (1 - part.share) / samples);
    }
    mproof_keys_clear(&keys);
    free(parts.rows);
}

/* What no sample has met is spread over the rest. If that is most, the rows would mislead. */
static void fit_to_node(struct mproof_profile *part, int metric)
{
    double node = 0, rows = 0;
    for (size_t i = 0; i < part->ranks.count; i++)
        node += part->ranks.rows[i].counts[metric];
    for (size_t i = 0; i < part->tree.count; i++)
        rows += part->tree.rows[i].counts[metric];
    if (isnan(node) || isnan(rows) || errors & MPROOF_METRIC_BIT(metric))
        node = rows = isnan(node) ? NAN : rows;
    if (rows <= 0 && node > 0)
        rows = part->tree.rows->counts[metric] = node;
    for (size_t i = 0; i < part->tree.count; i++)
        part->tree.rows[i].counts[metric] =
            mproof_storable_figure(rows == 0 ? 0 : part->tree.rows[i].counts[metric] * node / rows);
}

double *mproof_tree_share_counts(struct call_tree *tree)
{
    struct mproof_profile *part = tree->builder->part;
    double(*sampled)[MPROOF_FRAME_FIGURES] =
        mproof_allocate(tree->routines.count, sizeof(*sampled));
    double *work = mproof_allocate(tree->visits.count + 1, sizeof(*work));
    for (const struct visit *visit = tree->visits.rows;
         visit < tree->visits.rows + tree->visits.count; visit++)
        for (int i = 0; counted_routine(visit) != MPROOF_NO_ROW && i < MPROOF_FRAME_FIGURES; i++)
            sampled[counted_routine(visit)][i] += visit->figures[i];

    bool has_functions = part->code.count, has_hardware = !has_functions;
    for (size_t rank = 0; rank < part->ranks.count; rank++)
        has_hardware &= tree->roots[rank] != MPROOF_NO_ROW &&
                        mproof_stacks_of(&tree->builder->members[rank])->has_counts;
    for (size_t i = 0; i < tree->visits.count; i++) {
        const struct visit *visit = &tree->visits.rows[i];
        double *sums = part->tree.rows[tree->calls.rows[visit->call].row].counts;
        const double *own = &visit->figures[MPROOF_FRAME_COUNTS];
        const double *counts = counted_routine(visit) == MPROOF_NO_ROW
                                   ? NULL
                                   : tree->routines.rows[counted_routine(visit)].counts;
        work[i] = counts ? add_function_share(sums, visit, counts, sampled[counted_routine(visit)])
                  : has_hardware ? own[MPROOF_FLOPS]
                                 : 0;
        for (int metric = 0; has_hardware && metric < MPROOF_BASIC_METRIC_COUNT; metric++)
            sums[metric] += own[metric];
        /* The tool's time is that by which it has held up the main thread. */
        sums[MPROOF_TOOL_NS] +=
            visit->thread_seconds > 0 ? 0 : visit->figures[MPROOF_FRAME_ENGINE_NS];
        sums[MPROOF_THREAD_BUSY_NS] += visit->figures[MPROOF_FRAME_CPU_NS];
    }
    add_errors_of_shares(tree, sampled);
    free(sampled);

    for (int metric = 0; metric < MPROOF_METRIC_COUNT; metric++) {
        bool is_known = has_functions ? sampled_metrics & MPROOF_METRIC_BIT(metric) ||
                                            !isnan(part->code.rows->counts[metric])
                                      : has_hardware && metric < MPROOF_BASIC_METRIC_COUNT;
        if (!is_known)
            part->tree.rows->counts[metric] = NAN;
        fit_to_node(part, metric);
    }
    return work;
}
