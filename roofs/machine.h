/* This machine's roofs: measured, cached or from the user's file. */
#pragma once

#include "roofs/file.h"
#include "roofs/node_type.h"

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

/*
 * Call once the job has ended, with the most DRAM bandwidth that it sustained on this node. If that
 * beats the measured roof, the roof is measured again and the higher one kept, in the cache too: a
 * hypervisor may since have moved the cores to where they have more bandwidth.
 */
void mproof_roofs_recheck(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                          double dram_gbytes_per_s, struct mproof_roofs *roofs);
