/* Keeps the calls that matter most to any one rank, so that a large job's profile stays small. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/tree/limits.h"
#include "agent/tree/tree.h"
#include "common/memory.h"

/* For each call, the largest share that it has, with its callees, of a rank's time or work. */
static double *weigh_calls(const struct call_tree *tree)
{
    size_t count = tree->calls.count, ranks = tree->builder->part->ranks.count;
    double *weights = mproof_allocate(count, sizeof(*weights));
    double(*totals)[2] = mproof_allocate(count, sizeof(*totals));
    /* The visits of main threads come rank by rank, and then those of the others do. */
    for (size_t first = 0, end = 0; first < tree->visits.count && ranks; first = end) {
        const struct visit *visits = tree->visits.rows;
        double whole[2] = {0};
        memset(totals, 0, count * sizeof(*totals));
        for (; end < tree->visits.count && visits[end].rank == visits[first].rank; end++) {
            double own[2] = {visits[end].seconds + visits[end].thread_seconds,
                             visits[end].figures[MPROOF_FRAME_WORK_INSTRUCTIONS]};
            for (int i = 0; i < 2; i++) {
                totals[visits[end].call][i] += own[i];
                whole[i] += own[i];
            }
        }
        whole[0] =
            fmax(whole[0], tree->builder->part->ranks.rows[visits[first].rank].times.seconds);
        for (size_t call = count; call-- > 0;)
            for (int i = 0; i < 2; i++) {
                if (totals[call][i] <= 0)
                    continue;
                weights[call] = fmax(weights[call], totals[call][i] / whole[i]);
                if (tree->calls.rows[call].caller != MPROOF_NO_ROW)
                    totals[tree->calls.rows[call].caller][i] += totals[call][i];
            }
    }
    free(totals);
    return weights;
}

static int larger_first(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* A call weighs no more than its caller, so those above any weight form a tree. */
static double weight_to_exceed(const struct call_tree *tree, const double *weights)
{
    const double least = 1e-4;
    const struct mproof_profile *part = tree->builder->part;
    double nodes = (double)part->world_size / (double)part->ranks.count;
    size_t most = mproof_most_tree_rows(nodes);
    if (tree->calls.count <= most)
        return least;
    double *sorted = memcpy(mproof_allocate(tree->calls.count, sizeof(*sorted)), weights,
                            tree->calls.count * sizeof(*sorted));
    qsort(sorted, tree->calls.count, sizeof(*sorted), larger_first);
    double weight = sorted[most];
    free(sorted);
    return fmax(weight, least);
}

void mproof_tree_store_calls(struct call_tree *tree)
{
    struct mproof_profile *part = tree->builder->part;
    double *weights = weigh_calls(tree), least = weight_to_exceed(tree, weights);
    for (size_t i = 0; i < tree->calls.count; i++) {
        struct call *call = &tree->calls.rows[i];
        const struct routine *routine = &tree->routines.rows[call->routine];
        bool is_root = call->caller == MPROOF_NO_ROW;
        call->row = is_root ? MPROOF_NO_ROW : tree->calls.rows[call->caller].row;
        if (is_root || weights[i] > least) {
            *mproof_profile_add_tree(part) = (struct mproof_tree_row){.caller = call->row,
                                                                      .kind = routine->kind,
                                                                      .name = routine->name,
                                                                      .library = routine->library,
                                                                      .entries = call->entries};
            call->row = part->tree.count - 1;
        }
        struct mproof_tree_row *row = &part->tree.rows[call->row];
        row->samples += call->samples;
        row->seconds += call->seconds;
        row->mpi_seconds += call->mpi_seconds;
        row->thread_seconds += call->thread_seconds;
        for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
            row->split.of[kind] += tree->lacks_split ? NAN : call->split.of[kind];
    }
    free(weights);
}
