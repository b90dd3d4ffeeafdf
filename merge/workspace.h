/* What the parts of the analysis share while they work. Private to merge/. */
#pragma once

#include "merge/results.h"
#include "profile/keys.h"

/* Where some counts come from, and how far they can be trusted. */
struct mproof_origin {
    uint32_t flops_source, dram_source;
    bool undercounted, flops_estimated, uses_engine;
};

/* The ranks of one node, all together. */
struct mproof_node_total {
    double counts[MPROOF_METRIC_COUNT];
    uint32_t ranks;
    uint32_t cores;      /* physical cores in use */
    uint64_t rank_cores; /* the sum of what each rank kept busy: more, if they share cores */
    struct mproof_origin origin;
};

struct mproof_workspace {
    const char **texts; /* the profile's strings, made printable on first use */
    void (*progress)(const char *what, size_t done, size_t total); /* may be NULL */
    double *scratch; /* room for three figures of each rank */

    struct mproof_roofs *curves; /* of each node type */
    struct mproof_keys node_roofs_keys;
    MPROOF_LIST(const struct mproof_node_roofs *) node_roofs; /* by key: a type and its cores */

    struct mproof_joined_tree *tree; /* NULL if the profile has no call tree */
    double sample_seconds;           /* for which one of its samples stands; else 0 */

    struct mproof_node_total *node_totals;
    uint32_t *rank_places; /* an order of the ranks in which each type and node is contiguous */
    uint32_t *phase_rows;  /* for each phase of the profile, its row in the results, if listed */
    const struct mproof_phase *all_phases; /* before any were filtered out */
    uint32_t *listed_rank_phases;          /* NULL if all are */
};

/* A string of the profile, printable. The second gives NULL for the empty string. */
const char *mproof_analysis_name(const struct mproof_analysis *analysis, mproof_text text);
const char *mproof_analysis_text(const struct mproof_analysis *analysis, mproof_text text);

/* As in "spmv at cg.c:41". */
const char *mproof_describe_location(const struct mproof_analysis *analysis,
                                     const struct mproof_location *location);

#define MPROOF_WARN(analysis, ...) \
    MPROOF_APPEND((analysis)->warnings, mproof_kept_text(__VA_ARGS__))
