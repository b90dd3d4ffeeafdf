/*
 * Joins profiles of different nodes of one job. Rows are appended, with these exceptions, so that
 * the result does not depend on order or grouping:
 *
 * - Types, phases and points are matched by name.
 * - Of two roofs with the same type, name and core count, one from a roofs file wins, then an
 *   undisturbed one, then the higher.
 * - If any part has marked phases, the automatic ones are dropped.
 */
#pragma once

#include "profile/keys.h"
#include "profile/schema.h"

/* All zeros is a join of nothing. */
struct mproof_join {
    struct mproof_profile *whole;
    bool *has_rank;
    size_t parts;
    struct mproof_keys keys[MPROOF_TABLE_COUNT]; /* of the tables whose rows merge */
};

/* What to do with a node that the join already holds. */
enum mproof_overlap {
    MPROOF_OVERLAP_REFUSED,
    MPROOF_OVERLAP_IS_OLDER, /* the part has an earlier state of it, which is dropped */
};

/* Frees the part, which mproof_file_read must have made. A refusal leaves the join as it was. */
bool mproof_join_add(struct mproof_join *join, struct mproof_profile *part,
                     enum mproof_overlap overlap, struct mproof_refusal *why);

/* Hands over the result, or NULL if nothing was added, and empties the join. */
struct mproof_profile *mproof_join_finish(struct mproof_join *join);
