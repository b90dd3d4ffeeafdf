/*
 * How the parts of a job's nodes become one. Each node saves its part in the folder of its deepest
 * group. The first of a group to finish is its collector: it waits for the others, joins their
 * parts into one in the folder above, and there takes part as any node does. The others just leave.
 * So each folder is polled by one agent, and none reads more than a bounded number of files.
 */
#pragma once

#include "agent/groups.h"
#include "profile/parts.h"

struct mproof_collection {
    const char *folder; /* of the job's parts */
    const char *agent;  /* a name that no other agent has */
    const struct mproof_groups *groups;
};

/* Saves a node's own part. Returns 0 or an errno value. */
int mproof_collect_save(const struct mproof_collection *collection,
                        const struct mproof_profile *part, bool final);

/*
 * Once the node's final part is saved. Waits for a bounded time, and leaves the rendezvous. True
 * for the collector of the whole job, which must call mproof_collect_resign before it lists parts.
 */
bool mproof_collect_groups(const struct mproof_collection *collection,
                           const struct mproof_profile *part);

/* Lets a node that finishes from now on become the collector of the group at that level. */
void mproof_collect_resign(const struct mproof_collection *collection, int level);

/* Parts that have been joined in memory, and whose files can go once the result is written. */
struct mproof_joined_parts {
    struct mproof_profile *profile; /* NULL if there is nothing to join, or they must stay apart */
    struct mproof_paths files;
    bool must_stay_apart; /* they are too large or too many, or the earlier profile is unreadable */
};

/* All parts of the job, and then the profile at `earlier`, unless that is NULL. */
struct mproof_joined_parts mproof_collect_join_all(const struct mproof_collection *collection,
                                                   const char *earlier);

/* Frees them, and removes their files if they `are_written`. */
void mproof_collect_finish(const struct mproof_collection *collection,
                           struct mproof_joined_parts *joined, bool are_written);

/* Sleeps between two polls, the longer the later. False once the wait has been too long. */
bool mproof_collect_pause(int64_t since_ns);
