/* The roofs of some cores of one node, arranged for looking up the one that applies. */
#pragma once

#include "merge/workspace.h"
#include "roofs/file.h"

struct mproof_peak {
    double gflops;
    const char *name;
};

/* A rate is NaN where there is no roof. */
struct mproof_node_roofs {
    struct mproof_ceilings roofs;
    double gbytes_per_s[MPROOF_LEVEL_COUNT];
    struct mproof_peak peaks[MPROOF_PRECISIONS][MPROOF_WIDTHS][2]; /* without and with FMA */
};

/* Gathers each node type's roofs from the profile, changed by `file`, which may be empty. */
void mproof_node_roofs_prepare(struct mproof_analysis *analysis,
                               const struct mproof_roofs_file *file);

const struct mproof_node_roofs *mproof_node_roofs_of(const struct mproof_roofs *curves,
                                                     uint32_t cores);

/* The same for a node of the profile, worked out once for each type and number of cores. */
const struct mproof_node_roofs *mproof_node_roofs_at(const struct mproof_analysis *analysis,
                                                     uint32_t node, uint32_t cores);

/* Adds a node's roofs to a sum that starts as all zeros, dropping those that the node lacks. */
void mproof_ceilings_add(struct mproof_ceilings *sum, const struct mproof_ceilings *node);
