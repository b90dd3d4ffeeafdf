/* Runs that are compared need the same phases, though each alone might choose others. */
#include <string.h>

#include "common/hash.h"
#include "merge/tree/joined.h"

/* For each call, a hash of the chain of names down to it. Two builds may differ in the first. */
static const uint64_t *hash_chains(const struct mproof_joined_tree *tree)
{
    uint64_t *chains = mproof_kept_array(tree->calls.count, uint64_t);
    for (size_t i = 0; i < tree->calls.count; i++) {
        const struct joined_call *call = &tree->calls.rows[i];
        chains[i] = call->caller == MPROOF_NO_ROW
                        ? MPROOF_HASH_START
                        : mproof_hash(chains[call->caller], call->name, strlen(call->name));
    }
    return chains;
}

static void note_beginnings(const struct mproof_joined_tree *tree, struct mproof_keys *beginnings)
{
    const struct joined_call *calls = tree->calls.rows;
    const uint64_t *chains = hash_chains(tree);
    for (size_t i = 0; i < tree->calls.count; i++)
        if (calls[i].caller != MPROOF_NO_ROW && calls[i].phase != calls[calls[i].caller].phase)
            mproof_keys_number(beginnings, &chains[i], sizeof(*chains));
}

void mproof_tree_add_phases_of_peers(const struct mproof_joined_tree *tree,
                                     const struct mproof_analysis *const *peers, bool *begins)
{
    struct mproof_keys beginnings = {0};
    for (; *peers; peers++)
        if ((*peers)->workspace->tree && (*peers)->workspace->tree->phases)
            note_beginnings((*peers)->workspace->tree, &beginnings);
    const uint64_t *chains = hash_chains(tree);
    for (size_t i = 0; i < tree->calls.count; i++)
        begins[i] |= mproof_keys_find(&beginnings, &chains[i], sizeof(*chains)) != UINT32_MAX;
    mproof_keys_clear(&beginnings);
}
