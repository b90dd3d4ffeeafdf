/* From the records of a node's ranks to its part of the profile. */
#pragma once

#include "agent/series.h"
#include "counters/controllers.h"
#include "roofs/machine.h"

/* All that the agent knows of its node. */
struct mproof_node {
    const char *job;
    char name[256];
    struct mproof_instant origin; /* when the agent started */
    hwloc_topology_t topology;
    struct mproof_node_type type;
    struct mproof_job_roofs roofs;
    struct mproof_members members;
    struct mproof_series series;
    struct mproof_node_watch watch;
    struct mproof_validation validation;
    struct mproof_controllers *controllers; /* for the main thread alone; may be NULL */
    struct mproof_node_traffic traffic;
};

/*
 * NULL if no rank has come out of MPI_Init. The ranks may be running, or have overwritten their
 * records with anything at all; the part is valid even so.
 */
struct mproof_profile *mproof_part_build(const struct mproof_node *node);

void mproof_part_set_roofs(struct mproof_profile *part, const struct mproof_roofs *roofs);

/* `rank` is a rank's number, or MPROOF_NO_ROW for a warning about the node. */
void mproof_part_warn(struct mproof_profile *part, const char *text, uint32_t rank);
