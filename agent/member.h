/* A member is a rank of this node that has joined the agent, which never unmaps its memory. */
#pragma once

#include <hwloc.h>

#include "agent/accounts/watch.h"
#include "profile/profile.h"
#include "wrapper/node/protocol.h"

/* A thread with less than this share of the busiest one's work is a helper, and needs no core. */
#define MPROOF_WORKER_SHARE 0.05

struct mproof_mapping {
    const void *start; /* read-only; NULL if the rank has shared no such region */
    size_t bytes;
};

struct mproof_member {
    const struct mproof_record *record;
    struct mproof_mapping regions[MPROOF_REGION_COUNT];
    struct mproof_link *link;
    uint32_t number;                            /* by which its requests name it */
    int connection;                             /* until its request to join is answered; then -1 */
    bool has_claimed_rank, has_left, has_ended; /* it has sent those requests */
    pid_t pid;
    int lifeline;       /* see enum mproof_join_file */
    int64_t died_ticks; /* 0 while it lives */

    hwloc_bitmap_t cpus;                            /* where it may run */
    hwloc_bitmap_t cache_cpus[MPROOF_CACHE_LEVELS]; /* the CPUs that share a cache with those */

    int64_t cpu_ns, cpu_read_ns; /* its CPU time, and when that was read */
    double peak_cpus;            /* the most that it was seen to use at once */
    struct mproof_watch watch;
};

struct mproof_members {
    struct mproof_member *rows;
    size_t count, capacity;
};

/* These two do not close the descriptors. False if one is not what a rank of this build sends. */
bool mproof_member_attach(struct mproof_member *member, pid_t pid,
                          const int files[MPROOF_JOIN_FILES]);
bool mproof_member_add_region(struct mproof_member *member, uint32_t region, int file);

/* The member with the lowest rank, as far as the launcher tells; NULL if there is none. */
const struct mproof_member *mproof_members_leader(const struct mproof_members *members);

/* Forgets the members that have gone over to another agent. */
void mproof_members_drop_withdrawn(struct mproof_members *members);

/* Notices its death, and how many CPUs it uses. */
void mproof_member_observe(struct mproof_member *member);

static inline bool mproof_member_has_started(const struct mproof_member *member)
{
    return member->record->state != MPROOF_RECORD_STARTING;
}

static inline bool mproof_member_has_finalized(const struct mproof_member *member)
{
    return member->record->state == MPROOF_RECORD_FINALIZED ||
           (member->died_ticks && member->record->is_resting);
}

/* The moment at which to read its record. */
static inline int64_t mproof_member_now(const struct mproof_member *member)
{
    return member->died_ticks ? member->died_ticks : mproof_ticks();
}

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
