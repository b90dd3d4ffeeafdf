/* Runs the steps that make a part's call tree. */
#include <stdlib.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

void mproof_part_add_stacks(struct mproof_part_builder *builder,
                            const struct mproof_part_rank *rank)
{
    if (!builder->tree) {
        builder->tree = mproof_allocate(1, sizeof(*builder->tree));
        builder->tree->builder = builder;
        builder->tree->roots = mproof_allocate(builder->part->ranks.count, sizeof(uint32_t));
    }
    mproof_tree_add_main_thread(builder->tree, rank);
    struct call_tree *tree = builder->tree;
    if (rank->row + 1 < builder->part->ranks.count || !tree->calls.count)
        return;
    mproof_tree_add_other_threads(tree);
    for (const struct visit *visit = tree->visits.rows;
         visit < tree->visits.rows + tree->visits.count; visit++)
        if (visit->inlined)
            tree->routines.rows[visit->inlined].is_visited = true;
}

bool mproof_part_has_sampled(struct mproof_part_builder *builder, struct mproof_object *object,
                             uint64_t address)
{
    size_t sampled = builder->tree->routines.count;
    return mproof_tree_function(builder->tree, object, address) < sampled;
}

double *mproof_part_function_counts(struct mproof_part_builder *builder,
                                    struct mproof_object *object, uint64_t function,
                                    uint64_t address)
{
    struct call_tree *tree = builder->tree;
    uint32_t row = mproof_tree_function(tree, object, function);
    struct mproof_inlined_ranges inlined = tree->routines.rows[row].inlined;
    /* The innermost routine whose own code a sample has met can place the counts. */
    for (size_t i = 0, host = row; i < inlined.count; i++)
        if (address - inlined.rows[i].start < inlined.rows[i].size) {
            uint32_t inner = mproof_tree_inlined(tree, host, i);
            row = tree->routines.rows[inner].is_visited ? inner : row;
        }
    struct routine *routine = &tree->routines.rows[row];
    return routine->counts
               ?: (routine->counts = mproof_allocate(MPROOF_METRIC_COUNT, sizeof(double)));
}

static void round_times(struct mproof_tree_row *row)
{
    double *times[] = {&row->seconds, &row->mpi_seconds, &row->thread_seconds};
    for (size_t i = 0; i < sizeof(times) / sizeof(*times); i++)
        *times[i] = mproof_storable_figure(*times[i]);
    for (int kind = 0; kind < MPROOF_TIME_KINDS; kind++)
        row->split.of[kind] = mproof_storable_figure(row->split.of[kind]);
}

void mproof_part_add_tree(struct mproof_part_builder *builder)
{
    struct call_tree *tree = builder->tree;
    if (tree->calls.count) {
        mproof_tree_store_calls(tree);
        double *work = mproof_tree_share_counts(tree);
        mproof_tree_store_ranks(tree, work);
        free(work);
        mproof_tree_store_libraries(tree);
        if (!builder->part->code.count)
            mproof_tree_store_functions(tree);
    }
    for (size_t i = 0; i < builder->part->tree.count; i++)
        round_times(&builder->part->tree.rows[i]);
    for (size_t i = 0; i < tree->routines.count; i++) {
        free(tree->routines.rows[i].counts);
        free(tree->routines.rows[i].inlined.rows);
    }
    mproof_keys_clear(&tree->routine_keys);
    mproof_keys_clear(&tree->call_keys);
    free(tree->routines.rows);
    free(tree->calls.rows);
    free(tree->visits.rows);
    free(tree->roots);
    free(tree);
    builder->tree = NULL;
}
