/* The pairs of ranks that exchanged the most bytes. A large job's matrix shows only groups. */
#pragma once

#include "merge/results.h"

struct mproof_pair {
    const char *name;                /* as in "3 → 7" */
    const char *from_node, *to_node; /* NULL for a rank that was not analysed */
    uint32_t from, to;
    double messages, bytes;
    double share; /* of all point-to-point bytes */
};

struct mproof_pairs {
    struct mproof_pair *rows; /* the heaviest first; they are kept */
    size_t count, count_of_all;
};

struct mproof_pairs mproof_heaviest_pairs(const struct mproof_analysis *analysis, size_t most);
