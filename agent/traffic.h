/* A node's measured memory traffic, and how it enters the node's part of the profile. */
#ifndef MPROOF_PAPI_TRAFFIC_H
#define MPROOF_PAPI_TRAFFIC_H

#include "profile/profile.h"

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

/*
 * Makes the part's bytes add up to the measured ones. What the ranks counted themselves, or else
 * their time outside MPI, decides each rank's and phase's share.
 */
void mproof_traffic_share(const struct mproof_node_traffic *traffic, struct mproof_profile *part);

#endif
