/* Deals nodes into groups by a hash of their names. */
#include "agent/groups.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/folders.h"
#include "common/hash.h"
#include "profile/parts.h"

enum {
    SUBGROUPS = 32,
    UNDIVIDED_NODES = 64, /* a group that has no more than this on average is not divided */
};

struct mproof_groups mproof_groups_of(const char *host, uint32_t most_nodes)
{
    struct mproof_groups groups = {0};
    uint64_t hash = mproof_hash(MPROOF_HASH_START, host, strlen(host));
    for (uint32_t nodes = most_nodes ? most_nodes : UINT32_MAX;
         nodes > UNDIVIDED_NODES && groups.deepest + 1 < MPROOF_GROUP_LEVELS; nodes /= SUBGROUPS) {
        char *end = stpcpy(groups.paths[groups.deepest + 1], groups.paths[groups.deepest]);
        sprintf(end, "/" MPROOF_GROUP_PREFIX "%u", (unsigned)(hash % SUBGROUPS));
        hash /= SUBGROUPS;
        groups.deepest++;
    }
    return groups;
}

int mproof_groups_make_folders(const struct mproof_groups *groups, const char *top, int level)
{
    int error = 0;
    for (int i = 0; i <= level && !error; i++) {
        char folder[PATH_MAX + sizeof(*groups->paths)];
        snprintf(folder, sizeof(folder), "%s%s", top, groups->paths[i]);
        error = mproof_folder_make(folder);
    }
    return error;
}

int mproof_groups_remove_folders(const struct mproof_groups *groups, const char *top, int level)
{
    int error = 0;
    for (int i = level; i >= 0 && (!error || error == ENOENT); i--) {
        char folder[PATH_MAX + sizeof(*groups->paths)];
        snprintf(folder, sizeof(folder), "%s%s", top, groups->paths[i]);
        error = rmdir(folder) == 0 ? 0 : errno;
    }
    return error;
}
