/* What the parts of the analysis share while they work. Private to merge/. */
#ifndef MPROOF_WORKSPACE_H
#define MPROOF_WORKSPACE_H

#include "common/memory.h"
#include "merge/results.h"
#include "profile/keys.h"

/* The ranks of one node, all together. */
struct mproof_node_total {
    double counts[MPROOF_METRIC_COUNT];
    uint32_t ranks;
    uint32_t cores;      /* physical cores in use */
    uint64_t rank_cores; /* the sum of what each rank kept busy: more, if they share cores */
    uint32_t flops_source, dram_source;
    bool undercounted, flops_estimated, uses_engine;
};

struct mproof_workspace {
    void **blocks; /* freed with the results */
    size_t block_count, block_capacity;
    const char **texts; /* the profile's strings, made printable on first use */
    size_t warning_capacity;
    double *scratch;
    size_t scratch_capacity;

    struct mproof_roofs *curves; /* of each node type */
    struct mproof_keys node_roofs_keys;
    const struct mproof_node_roofs **node_roofs; /* by key: a type and a number of cores */
    size_t node_roofs_capacity;

    struct mproof_node_total *node_totals;
    uint32_t *rank_places; /* an order of the ranks in which each type and node is contiguous */
    uint32_t *phase_rows;  /* for each phase of the profile, its row in the results, if listed */
    const struct mproof_phase *all_phases; /* before any were filtered out */
    uint32_t *listed_rank_phases;          /* NULL if all are */
};

/* Takes ownership of heap memory. */
void *mproof_workspace_keep(struct mproof_workspace *workspace, void *block);
void mproof_workspace_free(struct mproof_workspace *workspace);

#define mproof_workspace_array(workspace, count, type) \
    ((type *)mproof_workspace_keep(workspace, mproof_allocate(count, sizeof(type))))
#define mproof_workspace_format(workspace, ...) \
    ((const char *)mproof_workspace_keep(workspace, mproof_format(__VA_ARGS__)))

const char *mproof_workspace_printable(struct mproof_workspace *workspace, const char *bytes);

/* A string of the profile, printable. The second gives NULL for the empty string. */
const char *mproof_analysis_name(const struct mproof_analysis *analysis, mproof_text text);
const char *mproof_analysis_text(const struct mproof_analysis *analysis, mproof_text text);

/* `text` must live as long as the analysis. */
void mproof_analysis_add_warning(struct mproof_analysis *analysis, const char *text);
#define mproof_analysis_warn(analysis, ...) \
    mproof_analysis_add_warning(analysis,   \
                                mproof_workspace_format((analysis)->workspace, __VA_ARGS__))

#endif
