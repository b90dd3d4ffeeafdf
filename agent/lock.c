/* The lock is a folder that holds one folder, the holder's room. */
#include "agent/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

struct mproof_folder_lock mproof_folder_lock_for(const char *profile, const char *agent_name)
{
    const char *name = basename(profile);
    struct mproof_folder_lock lock = {
        .folder = mproof_format("%.*s.%.200s.lock", (int)(name - profile), profile, name)};
    lock.room = mproof_format("%s/%s", lock.folder, agent_name);
    lock.draft = mproof_format("%s/draft", lock.room);
    return lock;
}

/* Agents' names end in their process ID, and are otherwise equal on one host. */
static bool has_died(const struct mproof_folder_lock *lock, const char *agent_name)
{
    const char *own = basename(lock->room);
    size_t host = (size_t)(strrchr(own, '-') + 1 - own);
    pid_t pid = strncmp(agent_name, own, host) ? 0 : (pid_t)strtol(agent_name + host, NULL, 10);
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

struct rooms {
    int count, dead;
};

static struct rooms count_rooms(const struct mproof_folder_lock *lock)
{
    struct rooms rooms = {0};
    DIR *folder = opendir(lock->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        rooms.count += entry->d_name[0] != '.';
        rooms.dead += has_died(lock, entry->d_name);
    }
    if (folder)
        closedir(folder);
    return rooms;
}

int mproof_folder_lock_try(struct mproof_folder_lock *lock, double stale_seconds)
{
    double idle = mproof_folder_idle_seconds(lock->folder, &lock->watch);
    if (idle > stale_seconds || (idle >= 0 && count_rooms(lock).dead)) {
        if (!mproof_folder_is_mine(lock->folder))
            return EEXIST;
        mproof_folder_remove(lock->folder);
    }
    if (mkdir(lock->folder, 0700) != 0)
        return errno == EEXIST ? EAGAIN : errno;
    /* The folder may have been taken away, and made again by another, before the room is in it. */
    int error = mkdir(lock->room, 0700) != 0 ? errno : count_rooms(lock).count > 1 ? EAGAIN : 0;
    if (error)
        mproof_folder_lock_release(lock);
    return error == ENOENT ? EAGAIN : error;
}

void mproof_folder_lock_refresh(const struct mproof_folder_lock *lock)
{
    utimensat(AT_FDCWD, lock->folder, NULL, AT_SYMLINK_NOFOLLOW);
}

bool mproof_folder_lock_release(const struct mproof_folder_lock *lock)
{
    bool held = rmdir(lock->room) == 0;
    rmdir(lock->folder);
    return held;
}
