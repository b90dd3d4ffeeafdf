/* How a node's measured memory traffic enters the node's part of the profile. */
#ifndef MPROOF_AGENT_TRAFFIC_H
#define MPROOF_AGENT_TRAFFIC_H

#include "counters/controllers.h"
#include "profile/profile.h"

/*
 * Makes the part's bytes add up to the measured ones. What the ranks counted themselves, or else
 * their time outside MPI, decides each rank's and phase's share.
 */
void mproof_traffic_share(const struct mproof_node_traffic *traffic, struct mproof_profile *part);

#endif
