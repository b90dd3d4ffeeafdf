/* The node's memory controllers, read once for each socket by the node agent. */
#pragma once

#include <hwloc.h>

#include "counters/validation.h"

enum {
    MPROOF_TRAFFIC_POINTS = 512
};

/* All zero: nothing was measured. */
struct mproof_node_traffic {
    mproof_metric_set known;
    struct mproof_counts totals;
    bool undivided;       /* the reads are the traffic in both directions */
    bool multiplexed;     /* the controllers had too few counters */
    double foreign_share; /* the CPU time of others on the job's sockets, relative to the job's */
    const char *why_dropped; /* a constant; set once the figures must not be used */

    /* DRAM bytes so far, at intervals since the first rank left MPI_Init. */
    size_t point_count;
    struct mproof_traffic_point {
        double seconds, bytes;
    } points[MPROOF_TRAFFIC_POINTS];
};

/* The job on this node, at one moment. */
struct mproof_job_state {
    const pid_t *pids; /* of the ranks between MPI_Init and their end */
    size_t running;
    hwloc_const_cpuset_t cpus; /* where any rank may run */
    bool has_paused;           /* some rank has left a stretch out with MPI_Pcontrol */
};

struct mproof_controllers;

/*
 * They keep `traffic` up to date, and last as long as the process. NULL if the validation found
 * none, or if they cannot be opened, which `traffic` then says.
 */
struct mproof_controllers *mproof_controllers_open(const struct mproof_validation *validation,
                                                   hwloc_topology_t topology,
                                                   struct mproof_node_traffic *traffic);

/*
 * Counting starts at the first call that finds a running rank, and ends at the first that finds
 * none. Returns the milliseconds within which to call again.
 */
int mproof_controllers_observe(struct mproof_controllers *controllers,
                               const struct mproof_job_state *job);
