/* Choosing and ordering the rows that a bounded chart or table shows. */
#ifndef MPROOF_ORDER_H
#define MPROOF_ORDER_H

#include "merge/results.h"

struct mproof_keyed_row {
    double key;
    size_t row;
};

/* By rising key, then by row. Unknown keys come last. */
void mproof_order_rows(struct mproof_keyed_row *rows, size_t count);

/* Charts leave out phases this much shorter than the longest: their noise would draw the eye. */
#define MPROOF_MINOR_PHASE 0.005

/*
 * Fills `rows` with the longest phases, each still after its parent, and returns how many. Each
 * takes at least `least_part` of the time of the longest.
 */
size_t mproof_longest_phases(const struct mproof_analysis *analysis, double least_part,
                             size_t *rows, size_t most);

#endif
