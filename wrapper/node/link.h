/* The rank's link to its node: shared memory, and the agent that turns it into a profile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/record.h"
#include "counters/plan.h"

enum {
    MPROOF_CACHE_LEVELS = 3
};

/* What the agent found out about this node before MPI_Init. */
struct mproof_node_facts {
    /* One instance of the L1, L2 and L3 data cache; 0 where there is none. */
    uint64_t cache_bytes[MPROOF_CACHE_LEVELS];
    /* How many of those instances lie within this rank's CPU mask. */
    uint32_t cache_instances[MPROOF_CACHE_LEVELS];
    /* How many of the job's ranks may run on those instances, this one included. */
    uint32_t cache_ranks[MPROOF_CACHE_LEVELS];
    struct mproof_counter_plan counters;
};

/* Each rank can share one region of each kind with the agent. */
enum mproof_region {
    MPROOF_REGION_RECORD,
    MPROOF_REGION_CODE,   /* the software engine's account of functions and loops */
    MPROOF_REGION_STACKS, /* the sampled call stacks */
    MPROOF_REGION_COUNT,
};

/*
 * Called before PMPI_Init. Creates the record, starts the agent if this is the node's first rank,
 * and sleeps, for a bounded time, while it measures roofs. NULL, after one line to the user, means
 * that the job runs unprofiled.
 */
struct mproof_record *mproof_node_join(struct mproof_node_facts *facts);

/*
 * Called once after PMPI_Init, with the record's rank and world size filled in and before any
 * region is mapped. By then even the slowest local rank has joined and is part of the facts.
 */
void mproof_node_refresh(struct mproof_node_facts *facts);

/* Maps a zeroed, sparse region that the agent can read; NULL if there is no room. */
void *mproof_node_map(enum mproof_region region, size_t bytes);

/*
 * Backs a range of a region with memory, so that running out of it cannot raise SIGBUS. Call it
 * before the range is first read or written. It takes no lock and keeps errno.
 */
bool mproof_node_commit(void *start, size_t bytes);

/*
 * Called once the record is final: before PMPI_Finalize, which the agent's last save then overlaps,
 * or before PMPI_Abort. It may wait, for a moment; see exit.c. Keeps errno.
 */
void mproof_node_leave(bool finalizing);
