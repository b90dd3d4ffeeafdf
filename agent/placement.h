/* Where the ranks run: which caches and cores they have, and which they share. */
#ifndef MPROOF_PLACEMENT_H
#define MPROOF_PLACEMENT_H

#include "agent/member.h"
#include "profile/profile.h"

/* Reads the CPU mask of the newest member, and brings every member's cache facts up to date. */
void mproof_placement_add(hwloc_topology_t topology, struct mproof_members *members);

/* The CPUs on which any rank may run. The caller frees the set. */
hwloc_bitmap_t mproof_placement_cpus(const struct mproof_members *members);

/*
 * Fills in the cores of a part's node, and limits each rank's `cores` to those that it may use.
 * members[i] is the rank of row i.
 */
void mproof_placement_count_cores(hwloc_topology_t topology, const struct mproof_member *members,
                                  struct mproof_profile *part);

#endif
