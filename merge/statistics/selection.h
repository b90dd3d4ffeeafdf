/* Narrows an analysis to the nodes, phases and code that the user chose. */
#pragma once

#include "merge/results.h"
#include "roofs/file.h"

/* All zeros means everything. Lists end with NULL and hold names or shell patterns. */
struct mproof_selection {
    const char *const *nodes;  /* every figure is then that of these nodes alone */
    const char *const *types;  /* likewise */
    const char *const *phases; /* lists only these phases, and the code that ran in them */
    double least_self_share;   /* lists only phases, functions and loops with this much time */
    double least_total_share;
    struct mproof_roofs_file roofs; /* laid over the profile's roofs */
    void (*progress)(const char *what, size_t done, size_t total);
};

/* Makes analysis->profile a view of the chosen nodes. Returns why it cannot, or NULL. */
const char *mproof_select_nodes(struct mproof_analysis *analysis,
                                const struct mproof_selection *selection);

/* Drops the phases, functions and loops that were not chosen. Returns the same. */
const char *mproof_select_rows(struct mproof_analysis *analysis,
                               const struct mproof_selection *selection);
