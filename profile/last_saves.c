/* Polls, since no file system of a cluster tells of changes that other nodes make. */
#include "profile/last_saves.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "profile/parts.h"

enum {
    FIRST_SIGN_MS = 1000, /* for any sign that the job is ending */
    NEXT_PART_MS = 2500,  /* for each further node, a little longer than the agents wait */
    LONGEST_MS = 10000,
    POLL_MS = 20,
    RECENT_SECONDS = 600, /* a job that has not saved for longer is taken to be gone */
};

/* Opening the folder makes NFS look afresh at what it holds. */
static struct stat status_of(const char *path)
{
    char *folder = mproof_format("%.*s.", (int)(basename(path) - path), path);
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened >= 0)
        close(opened);
    free(folder);
    struct stat status = {0};
    lstat(path, &status);
    return status;
}

struct mproof_last_saves mproof_last_saves_watch(const char *path)
{
    int64_t now_ms = mproof_monotonic_ms();
    return (struct mproof_last_saves){path, status_of(path), 0, now_ms, now_ms + FIRST_SIGN_MS};
}

static bool was_replaced(struct mproof_last_saves *watch)
{
    struct stat before = watch->profile;
    watch->profile = status_of(watch->path);
    return watch->profile.st_ino != before.st_ino ||
           mproof_timespec_ns(watch->profile.st_mtim) != mproof_timespec_ns(before.st_mtim);
}

bool mproof_last_saves_await(struct mproof_last_saves *watch, const char *parts_folder)
{
    struct stat folder = status_of(parts_folder);
    if (time(NULL) - MAX(watch->profile.st_mtime, folder.st_mtime) > RECENT_SECONDS)
        return false;
    for (;; poll(NULL, 0, POLL_MS)) {
        struct mproof_paths parts = mproof_parts_list(parts_folder);
        int64_t now_ms = mproof_monotonic_ms();
        if (parts.final_count > watch->final_parts)
            watch->deadline_ms = MIN(now_ms + NEXT_PART_MS, watch->started_ms + LONGEST_MS);
        watch->final_parts = parts.final_count;
        mproof_paths_free(&parts);
        if (now_ms > watch->started_ms + LONGEST_MS)
            return false;
        /* The parts go only after the profile that they were joined into has come. */
        if (was_replaced(watch) || (folder.st_mode && !mproof_path_exists(parts_folder)))
            return true;
        if (now_ms > watch->deadline_ms)
            return false;
    }
}
