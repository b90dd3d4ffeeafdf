/* The node's memory controllers, read once for each socket by the node agent. */
#ifndef MPROOF_PAPI_CONTROLLERS_H
#define MPROOF_PAPI_CONTROLLERS_H

#include "agent/traffic.h"
#include "counters/sockets.h"
#include "counters/validation.h"

struct mproof_controllers;

/*
 * They keep `traffic` up to date, and last as long as the process. NULL if the survey found none,
 * or if they cannot be opened, which `traffic` then says.
 */
struct mproof_controllers *mproof_controllers_open(const struct mproof_survey *survey,
                                                   hwloc_topology_t topology,
                                                   struct mproof_node_traffic *traffic);

/*
 * The measurement spans the calls with running ranks and the first one after. Returns the
 * milliseconds within which to call again, which are few while the span's ends matter.
 */
int mproof_controllers_observe(struct mproof_controllers *controllers,
                               const struct mproof_job_state *job);

#endif
