/* Choosing and ordering the rows that a bounded chart or table shows. */
#pragma once

#include "merge/results.h"

/* The rows by falling key, then in their own order; unknown keys last. Keys lie `stride` apart. */
size_t *mproof_order_rows(const double *first_key, size_t stride, size_t count);
#define MPROOF_ORDER(rows, count, key) \
    mproof_order_rows((count) ? &(rows)->key : NULL, sizeof(*(rows)), count)

/* For each row, whether it is among the first `most` of an order. */
bool *mproof_first_rows(const size_t *order, size_t count, size_t most);
#define MPROOF_LARGEST(rows, count, key, most) \
    mproof_first_rows(MPROOF_ORDER(rows, count, key), count, most)

/* Charts leave out phases this much shorter than the longest: their noise would draw the eye. */
#define MPROOF_MINOR_PHASE 0.005

/*
 * Fills `rows` with the longest phases, each still after its parent, and returns how many. Each
 * takes at least `least_part` of the time of the longest.
 */
size_t mproof_longest_phases(const struct mproof_analysis *analysis, double least_part,
                             size_t *rows, size_t most);
