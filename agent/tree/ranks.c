/*
 * Each rank's time, in as many rows of the tree as a job of its size can afford. The time of any
 * other row is a part of that of its nearest caller among these.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/tree/limits.h"
#include "agent/tree/tree.h"
#include "common/memory.h"

struct own {
    double seconds, mpi_seconds, work;
};

/*
 * From the leaves up, a row is chosen once it has gathered `least` of some rank's time, and else
 * hands what it has to its caller. Returns how many are chosen.
 */
static size_t gather(const struct mproof_profile *part, struct own *figures, double least,
                     bool *chosen)
{
    size_t ranks = part->ranks.count, count = 0;
    for (size_t row = part->tree.count; row-- > 0;) {
        uint32_t caller = part->tree.rows[row].caller;
        const struct own *own = &figures[row * ranks];
        chosen[row] = caller == MPROOF_NO_ROW;
        for (size_t rank = 0; rank < ranks; rank++)
            chosen[row] |= own[rank].seconds > least * part->ranks.rows[rank].times.seconds;
        count += chosen[row];
        for (size_t rank = 0; !chosen[row] && rank < ranks; rank++) {
            struct own *outer = &figures[caller * ranks + rank];
            outer->seconds += own[rank].seconds;
            outer->mpi_seconds += own[rank].mpi_seconds;
            outer->work += own[rank].work;
        }
    }
    return count;
}

void mproof_tree_store_ranks(struct call_tree *tree, const double *work)
{
    struct mproof_profile *part = tree->builder->part;
    size_t ranks = part->ranks.count, cells = part->tree.count * ranks;
    struct own *own = mproof_allocate(cells, sizeof(*own)),
               *gathered = mproof_allocate(cells, sizeof(*own));
    for (size_t i = 0; i < tree->visits.count; i++) {
        const struct visit *visit = &tree->visits.rows[i];
        struct own *sum = &own[tree->calls.rows[visit->call].row * ranks + visit->rank];
        sum->seconds += visit->seconds;
        sum->mpi_seconds += visit->mpi_seconds;
        sum->work += work[i];
    }
    bool *chosen = mproof_allocate(part->tree.count, sizeof(*chosen));
    size_t most = mproof_most_rank_tree_rows(part->world_size);
    for (double least = 1e-3;
         gather(part, memcpy(gathered, own, cells * sizeof(*own)), least, chosen) > most &&
         least < 1;)
        least *= 1.25;

    double *node_work = mproof_allocate(part->tree.count, sizeof(*node_work));
    for (size_t cell = 0; cell < cells; cell++)
        node_work[cell / ranks] += gathered[cell].work;
    for (uint32_t rank = 0; rank < ranks; rank++)
        for (uint32_t row = 0; row < part->tree.count; row++) {
            const struct own *sum = &gathered[row * ranks + rank];
            if (chosen[row] && (sum->seconds > 0 || sum->work > 0))
                *mproof_profile_add_rank_tree(part) = (struct mproof_rank_tree_row){
                    rank, row, mproof_storable_figure(sum->seconds),
                    mproof_storable_figure(sum->mpi_seconds),
                    node_work[row] > 0 ? mproof_storable_figure(sum->work / node_work[row]) : NAN};
        }
    free(node_work);
    free(chosen);
    free(gathered);
    free(own);
}
