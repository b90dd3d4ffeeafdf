/* The joined tree as rows of the results, and the libraries. */
#include <stdlib.h>
#include <string.h>

#include "merge/statistics/roofline.h"
#include "merge/tree/joined.h"
#include "merge/tree/sampling.h"
#include "merge/tree/steps.h"

/* `seconds` are those of all the node's threads together. */
static void add_work(const struct mproof_analysis *analysis, uint32_t node, const double *counts,
                     double seconds, struct mproof_work *work)
{
    const struct mproof_node_total *total = &analysis->workspace->node_totals[node];
    struct mproof_limits limits = mproof_limits_for(
        mproof_node_roofs_at(analysis, node, total->cores), counts, seconds / total->cores);
    mproof_work_add(work, counts, seconds * 1e9, &limits, total->origin);
}

/* With their callees. */
static struct mproof_work *sum_work_of_calls(const struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    struct mproof_work *work = mproof_allocate(tree->calls.count, sizeof(*work));
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        const uint32_t *rows = &tree->of_node.items[tree->of_node.starts[node]];
        size_t count = tree->of_node.starts[node + 1] - tree->of_node.starts[node];
        struct sum {
            double seconds, counts[MPROOF_METRIC_COUNT];
        } *sums = mproof_allocate(count + 1, sizeof(*sums));
        for (size_t i = count; i-- > 0;) {
            const struct mproof_tree_row *row = &profile->tree.rows[rows[i]];
            struct sum *sum = &sums[i], *caller = &sums[mproof_tree_caller(row, i)];
            sum->seconds += row->seconds - row->mpi_seconds + row->thread_seconds;
            mproof_add_each(sum->counts, row->counts, MPROOF_METRIC_COUNT);
            add_work(analysis, node, sum->counts, sum->seconds, &work[tree->call_of_row[rows[i]]]);
            caller->seconds += sum->seconds;
            mproof_add_each(caller->counts, sum->counts, MPROOF_METRIC_COUNT);
        }
        free(sums);
    }
    return work;
}

static struct mproof_tree_node describe(const struct mproof_analysis *analysis,
                                        const struct joined_call *call,
                                        const struct mproof_work *work)
{
    double ranks = (double)analysis->profile->ranks.count;
    double own_ranks = fmax(analysis->workspace->tree->calls.rows[call->program].ranks, 1);
    double mean = call->seconds / own_ranks, job_seconds = analysis->job.dot.seconds;
    double busy_seconds = call->seconds - (call->kind == MPROOF_TREE_MPI ? 0 : call->mpi_seconds);
    uint32_t phase =
        call->phase == MPROOF_NO_ROW ? MPROOF_NO_ROW : analysis->workspace->phase_rows[call->phase];
    struct mproof_tree_node node = {
        .dot.name = call->name,
        .library = call->library,
        .phase = phase == MPROOF_NO_ROW ? NULL : analysis->phases.rows[phase].dot.name,
        .parent_id = NAN,
        .total_seconds = call->seconds / ranks,
        .self_seconds = call->self_seconds / ranks,
        .mpi_seconds = call->mpi_seconds / ranks,
        .thread_seconds = call->thread_seconds / ranks,
        .total_share = fmin(mproof_ratio(call->seconds / ranks, job_seconds), 1),
        .self_share = fmin(mproof_ratio(call->self_seconds / ranks, job_seconds), 1),
        .ranks = call->ranks,
        .longest_seconds = call->longest_seconds,
        .slowest_rank = call->slowest_rank,
        .load_balance = fmin(mproof_ratio(busy_seconds / own_ranks, call->longest_busy_seconds), 1),
        .is_mpi = call->kind == MPROOF_TREE_MPI,
    };
    bool is_uneven = mproof_sampled_excess_is_real(analysis, mean, call->longest_seconds, own_ranks,
                                                   call->entries / own_ranks);
    mproof_work_place(analysis, work, is_uneven ? call->longest_seconds : mean, 0, &node.dot);
    node.dot.time_share = node.total_share;
    node.dot.flops_estimated |= node.dot.flops_error > 0;
    mproof_dot_judge_samples(analysis, &node.dot, call->seconds, call->entries);
    return node;
}

/* Depth first, without recursion, since a file may hold a tree of any depth. */
void mproof_analyse_call_tree(struct mproof_analysis *analysis)
{
    const struct mproof_joined_tree *tree = analysis->workspace->tree;
    if (!tree)
        return;
    size_t count = tree->calls.count, pending_count = 0;
    struct mproof_work *work = sum_work_of_calls(analysis);
    uint32_t *pending = mproof_kept_array(count + 1, uint32_t),
             *ids = mproof_kept_array(count, uint32_t);
    pending[pending_count++] = count;
    while (pending_count) {
        uint32_t index = pending[--pending_count];
        for (size_t i = tree->callees.starts[index + 1]; i-- > tree->callees.starts[index];)
            pending[pending_count++] = tree->callees.items[i];
        if (index == count)
            continue;
        const struct joined_call *call = &tree->calls.rows[index];
        struct mproof_tree_node node = describe(analysis, call, &work[index]);
        node.id = ids[index] = analysis->call_tree.count;
        if (call->caller != MPROOF_NO_ROW) {
            const struct mproof_tree_node *parent = &analysis->call_tree.rows[ids[call->caller]];
            node.parent = parent->dot.name;
            node.parent_id = parent->id;
            node.depth = parent->depth + 1;
        }
        MPROOF_APPEND(analysis->call_tree, node);
    }
    free(work);
}

static int longest_first(const void *a, const void *b)
{
    const struct mproof_library *first = a, *second = b;
    return mproof_larger_first(first->dot.time_share, second->dot.time_share)
               ?: strcmp(first->dot.name, second->dot.name);
}

/* Shares are of the time of all threads, and a library's seconds are that share of the job's. */
void mproof_analyse_libraries(struct mproof_analysis *analysis)
{
    const struct mproof_profile *profile = analysis->profile;
    struct mproof_buckets by_name =
        MPROOF_BUCKETS_BY(profile->libraries, name, profile->strings->count);
    double all_seconds = 0;
    for (size_t i = 0; i < profile->libraries.count; i++)
        all_seconds += profile->libraries.rows[i].seconds;
    for (mproof_text name = 0; name < profile->strings->count; name++) {
        struct mproof_library library = {.dot.name = NULL};
        struct mproof_work work = {0};
        for (size_t i = by_name.starts[name]; i < by_name.starts[name + 1]; i++) {
            const struct mproof_library_row *row = &profile->libraries.rows[by_name.items[i]];
            add_work(analysis, row->node, row->counts, row->seconds, &work);
            library.thread_seconds += row->seconds;
            library.path = mproof_analysis_text(analysis, row->path);
        }
        if (!work.nodes)
            continue;
        double share = fmax(mproof_ratio(library.thread_seconds, all_seconds), 0);
        mproof_work_place(analysis, &work, share * mproof_own_seconds(&analysis->job.dot), 0,
                          &library.dot);
        library.dot.name = mproof_analysis_name(analysis, name);
        mproof_dot_judge_samples(analysis, &library.dot, library.thread_seconds, NAN);
        MPROOF_APPEND(analysis->libraries, library);
    }
    if (analysis->libraries.count)
        qsort(analysis->libraries.rows, analysis->libraries.count, sizeof(struct mproof_library),
              longest_first);
}
