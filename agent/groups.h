/*
 * The nodes of a large job form a tree of groups, so that no folder and no agent has to deal with
 * more than a few dozen others. Level 0 is the whole job. A node finds its groups from its own name
 * and the job's size, without asking anyone.
 */
#pragma once

#include <stdint.h>

enum {
    MPROOF_GROUP_LEVELS = 3
};

struct mproof_groups {
    int deepest;
    /* What to append to a folder of the whole job to get that of the node's group at each level. */
    char paths[MPROOF_GROUP_LEVELS][32];
};

/* `most_nodes` must be the same on all nodes of a job; 0 if it is not known. */
struct mproof_groups mproof_groups_of(const char *host, uint32_t most_nodes);

/* Makes the private folders from `top` down to a group's. Returns 0 or an errno value. */
int mproof_groups_make_folders(const struct mproof_groups *groups, const char *top, int level);

/* Removes those of them that are empty. Returns 0 if `top` went too, or else an errno value. */
int mproof_groups_remove_folders(const struct mproof_groups *groups, const char *top, int level);
