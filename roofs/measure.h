/* Turns trials into roofs. */
#pragma once

#include <hwloc.h>

#include "roofs/file.h"
#include "roofs/team.h"

/*
 * Measures the points of each curve that `roofs` lacks or holds as disturbed, on teams drawn from
 * `candidates`, except for roofs that `file` settles. Returns whether it changed anything.
 */
bool mproof_roofs_complete(hwloc_topology_t topology, hwloc_const_cpuset_t candidates,
                           const struct mproof_roofs_file *file, struct mproof_roofs *roofs);

/* The same for one team, and for the levels from `first` outwards. Arithmetic goes with L1. */
bool mproof_roofs_measure_team(hwloc_topology_t topology, hwloc_const_cpuset_t candidates,
                               uint32_t size, enum mproof_level first,
                               const struct mproof_roofs_file *file, struct mproof_roofs *roofs);

/* Adds a point, or puts it in the place of an earlier one unless it is the less believable. */
void mproof_roofs_improve(struct mproof_roofs *roofs, const struct mproof_roof *point);

/*
 * A team can do what a smaller one did, and its share of what a larger one did. This raises points
 * that fell short of that, as they do when work on other cores takes memory bandwidth unnoticed.
 */
void mproof_roofs_fill_dips(struct mproof_roofs *roofs);
