/* How many rows a node may store, so that the profile of a large job stays small. */
#pragma once

#include <math.h>
#include <stddef.h>

static inline size_t mproof_most_tree_rows(double nodes)
{
    return (size_t)fmin(fmax(100000 / nodes, 60), 1000);
}

/* For each rank. */
static inline size_t mproof_most_rank_tree_rows(double ranks)
{
    return (size_t)fmin(fmax(2400000 / ranks, 24), 300);
}
