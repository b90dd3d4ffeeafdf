/* Node types: nodes with the same CPUs, caches and memory share one set of roofs. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "roofs/roofs.h"

struct mproof_node_type {
    char name[128]; /* letters, digits and dashes, so it is safe in a file name */
    char cpu[96];
    uint32_t cores; /* of the whole node */
    struct mproof_cache caches[MPROOF_SIZED_CACHES];
};

/*
 * Loads the whole node's topology, CPUs outside this process's cgroup included, so that a node has
 * one type whatever share of it a job gets. End it with hwloc_topology_destroy.
 */
mproof_status mproof_topology_load(hwloc_topology_t *out);

struct mproof_node_type mproof_node_type_of(hwloc_topology_t topology);

/* Whether text has the form of a name that mproof_node_type_of made. */
bool mproof_is_node_type_name(const char *text);
