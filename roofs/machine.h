/* This machine: its node type, and its roofs. */
#ifndef MPROOF_ROOFS_MACHINE_H
#define MPROOF_ROOFS_MACHINE_H

#include <hwloc.h>

#include "roofs/file.h"

struct mproof_node_type {
    char name[128]; /* letters, digits and dashes, so it is safe in a file name */
    char cpu[96];
    uint32_t cores; /* of the whole node */
};

/*
 * Loads the whole node's topology, CPUs outside this process's cgroup included, so that a node has
 * one type whatever share of it a job gets. End it with hwloc_topology_destroy.
 */
mproof_status mproof_topology_load(hwloc_topology_t *out);

struct mproof_node_type mproof_node_type_of(hwloc_topology_t topology);

/* Measures every roof on the cores in `cpus`, and caches the result. It takes a few seconds. */
mproof_status mproof_roofs_measure(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                                   struct mproof_roofs *out);

/* What a job on this node stores in its profile. */
struct mproof_job_roofs {
    struct mproof_roofs roofs;     /* no rows if there are none to be had */
    struct mproof_roofs_file file; /* already applied; only its points are still of interest */
    char warning[512];             /* for the profile; empty if all went well */
};

/* Does what MPROOF_ROOFS asks for a job that runs on `cpus`. The caller frees both members. */
struct mproof_job_roofs mproof_roofs_for_job(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

#endif
