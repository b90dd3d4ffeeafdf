/* Narrows an analysis to the nodes, phases and code that the user chose. */
#pragma once

#include "common/suggest.h"
#include "merge/results.h"
#include "roofs/file.h"

/* All zeros means everything. Lists end with NULL and hold names or shell patterns. */
struct mproof_selection {
    const char *const *nodes;     /* every figure is then that of these nodes alone */
    const char *const *types;     /* likewise */
    const char *const *phases;    /* lists only these phases, and the code that ran in them */
    const char *const *phases_at; /* makes these routines the phases */
    double least_self_share;      /* lists only phases, functions and loops with this much time */
    double least_total_share;
    const struct mproof_analysis *const *peers; /* whose automatic phases are phases here too */
    struct mproof_roofs_file roofs;             /* laid over the profile's roofs */
    void (*progress)(const char *what, size_t done, size_t total);
};

/* Makes analysis->profile a view of the chosen nodes. Returns why it cannot, or NULL. */
const char *mproof_select_nodes(struct mproof_analysis *analysis,
                                const struct mproof_selection *selection);

/* Drops the phases, functions and loops that were not chosen. Returns the same. */
const char *mproof_select_rows(struct mproof_analysis *analysis,
                               const struct mproof_selection *selection);

/* Whether a name or a shell pattern stands for a name, as it is or as a table shortens it. */
bool mproof_name_matches(const char *pattern, const char *name);

/* Says that nothing of a kind has the name that was typed. */
const char *mproof_refuse_name(const char *kind, const struct mproof_suggestion *meant);
