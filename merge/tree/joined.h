/* The call trees of all nodes as one. Private to merge/tree/. */
#pragma once

#include "merge/statistics/selection.h"
#include "merge/workspace.h"

/* A routine under one chain of callers. Times are summed over ranks. */
struct joined_call {
    uint32_t caller;  /* an earlier call, or MPROOF_NO_ROW for a program */
    uint32_t program; /* its outermost caller */
    uint32_t routine; /* the same for all calls of one routine */
    enum mproof_tree_kind kind;
    const char *name, *library;
    double entries;
    double self_seconds, seconds; /* the second with its callees, as all below */
    double mpi_seconds, thread_seconds;
    double ranks;                              /* that have any time in it */
    double longest_seconds;                    /* of one rank */
    double longest_busy_seconds, slowest_rank; /* outside MPI, unless it is an MPI call */
    uint32_t phase;                            /* of its own time: a row of the profile's */
};

struct mproof_joined_tree {
    MPROOF_LIST(struct joined_call) calls;
    size_t routine_count;
    struct mproof_buckets callees; /* of each call, the longest first; at the end, the programs */
    struct mproof_buckets of_node; /* the profile's rows */
    uint32_t *call_of_row;
    size_t first_phase; /* of the profile's phases, those from here on are routines */
    struct routine_phase *phases;
};

/* What one rank did in one of its node's rows, without that row's callees. */
struct rank_share {
    double seconds, mpi_seconds;
    double work; /* its share of the row's counts */
};

/* Calls `visit` for each rank, node by node, with one share for each row of its node. */
void mproof_tree_each_rank(const struct mproof_analysis *analysis,
                           void (*visit)(uint32_t rank, struct rank_share *shares, void *argument),
                           void *argument);

/* The caller of a node's row with this index, as such an index; the index itself for a program. */
static inline size_t mproof_tree_caller(const struct mproof_tree_row *row, size_t index)
{
    return row->caller < index ? row->caller : index;
}

/* A stripped program's functions are known only by their addresses. */
bool mproof_call_is_unnamed(const struct joined_call *call);

/* Its name, and for an unnamed one also that of the nearest caller that has one. */
const char *mproof_call_label(const struct mproof_joined_tree *tree,
                              const struct joined_call *call);

/* choice.c: says for each call whether a phase begins there. The second fails like a selection. */
bool *mproof_tree_choose_phases(const struct mproof_analysis *analysis);
const char *mproof_tree_match_phases(const struct mproof_analysis *analysis,
                                     const char *const *patterns, bool **begins);

/* peers.c: begins a phase also where the same chain of calls begins one in any of these runs. */
void mproof_tree_add_phases_of_peers(const struct mproof_joined_tree *tree,
                                     const struct mproof_analysis *const *peers, bool *begins);
