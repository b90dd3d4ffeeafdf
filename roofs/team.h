/* A team: the cores that measure together, and the working set of each at every memory level. */
#pragma once

#include <hwloc.h>
#include <stdint.h>

#include "roofs/roofs.h"

enum {
    MPROOF_SLICE_BYTES = 3 << 20 /* working sets in DRAM and HBM are a multiple of this long */
};

struct mproof_team_member {
    hwloc_obj_t cpu;
    size_t bytes[MPROOF_LEVEL_COUNT];       /* 0 where it lacks the level or the room */
    hwloc_obj_t memory[MPROOF_LEVEL_COUNT]; /* DRAM and HBM: the nearest NUMA node, or NULL */
};

/* One hardware thread of each core in `cpus`; never empty. The caller frees the set. */
hwloc_cpuset_t mproof_team_candidates(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/*
 * The least of the node's available memory and the limits of this process's control groups. Going
 * over a job's limit would get one of its ranks killed. `root` is "" but in tests.
 */
uint64_t mproof_memory_headroom_bytes(const char *root);

/* Spreads `size` members over the candidates as widely as can be. The caller frees the array. */
struct mproof_team_member *mproof_team_plan(hwloc_topology_t topology,
                                            hwloc_const_cpuset_t candidates, uint32_t size,
                                            uint64_t headroom_bytes);

/* Binds the calling thread to the member's CPU. */
bool mproof_team_member_pin(const struct mproof_team_member *member);

/* The filled working set, or NULL. Call it from a pinned thread, and munmap `bytes[level]`. */
char *mproof_team_member_map(hwloc_topology_t topology, const struct mproof_team_member *member,
                             enum mproof_level level);
