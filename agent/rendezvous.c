/*
 * An agent that is yet to finish is a file in the folder of its group, and a group's folder lies in
 * that of the group above. Whoever leaves removes the folders that have become empty, so a group
 * has finished when its folder has gone.
 */
#include "agent/rendezvous.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/folders.h"
#include "common/memory.h"

enum {
    FEW_ENTRIES = 65,
    NOT_LISTED = -1,
};

struct rendezvous {
    char *folder, *agents;
    char *group_folders[MPROOF_GROUP_LEVELS], *own_entries[MPROOF_GROUP_LEVELS];
    struct mproof_folder_watch watches[MPROOF_GROUP_LEVELS];
};

static struct rendezvous rendezvous[2], *rendezvous_end = rendezvous;
static const struct mproof_groups *own_groups;
static int listed_level = NOT_LISTED;

static void add_entry(const struct rendezvous *at, int level)
{
    mknod(at->own_entries[level], S_IFREG | 0600, 0);
}

static void remove_entry(const struct rendezvous *at, int level)
{
    unlink(at->own_entries[level]);
    if (mproof_groups_remove_folders(own_groups, at->agents, level) == 0)
        mproof_folder_remove(at->folder);
}

void mproof_rendezvous_enter(const char *parent, const char *job, const char *agent,
                             const struct mproof_groups *groups)
{
    struct rendezvous *entered = rendezvous_end;
    entered->folder = mproof_format("%s/.mproof-%s", parent, job);
    entered->agents = mproof_format("%s/agents", entered->folder);
    for (int level = 0; level <= groups->deepest; level++) {
        entered->group_folders[level] =
            mproof_format("%s%s", entered->agents, groups->paths[level]);
        entered->own_entries[level] = mproof_format("%s/%s", entered->group_folders[level], agent);
    }
    if (mproof_folder_make(entered->folder) != 0)
        return;
    own_groups = groups;
    listed_level = groups->deepest;
    mproof_groups_make_folders(groups, entered->agents, listed_level);
    add_entry(entered, listed_level);
    rendezvous_end++;
}

const char *mproof_rendezvous_folder(void)
{
    return rendezvous_end > rendezvous ? rendezvous_end[-1].folder : NULL;
}

/* Each value is a link. The directory beside the profile is asked last: all its writers see it. */
char *mproof_rendezvous_agree(const char *topic, const char *proposal)
{
    char *agreed = proposal ? mproof_format("%s", proposal) : NULL;
    for (struct rendezvous *at = rendezvous;
         at < rendezvous_end && mproof_folder_is_mine(at->folder); at++) {
        char value[PATH_MAX] = "", *link = mproof_format("%s/%s", at->folder, topic);
        if ((!agreed || symlink(agreed, link) != 0) && readlink(link, value, PATH_MAX - 1) > 0)
            agreed = mproof_format("%s", value);
    }
    return agreed;
}

void mproof_rendezvous_move_up(void)
{
    if (listed_level == NOT_LISTED)
        return;
    for (struct rendezvous *at = rendezvous; at < rendezvous_end; at++) {
        if (listed_level > 0)
            add_entry(at, listed_level - 1);
        remove_entry(at, listed_level);
    }
    listed_level--;
}

void mproof_rendezvous_leave(void)
{
    for (struct rendezvous *at = rendezvous; listed_level != NOT_LISTED && at < rendezvous_end;
         at++)
        remove_entry(at, listed_level);
    listed_level = NOT_LISTED;
}

static int entries_seen;

static int count_entry(const char *path, const struct stat *status, int kind)
{
    (void)path, (void)status, (void)kind;
    return ++entries_seen > FEW_ENTRIES;
}

/*
 * Nodes that are still listed when the whole job has stopped waiting are probably dead, and would
 * leave the directory behind. But if they are many, they are just late, and need it to take turns.
 */
static void remove_if_few_are_left(const struct rendezvous *at)
{
    entries_seen = 0;
    if (ftw(at->agents, count_entry, MPROOF_GROUP_LEVELS) == 0)
        mproof_folder_remove(at->folder);
}

bool mproof_rendezvous_is_over(int level, double patience_seconds)
{
    for (struct rendezvous *at = rendezvous; at < rendezvous_end; at++) {
        double idle = mproof_folder_idle_seconds(at->group_folders[level], &at->watches[level]);
        if (idle >= 0 && idle <= patience_seconds)
            return false;
        if (idle >= 0 && level == 0)
            remove_if_few_are_left(at);
    }
    return true;
}
