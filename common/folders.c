/* Makes, watches and removes scratch folders. */
#include "common/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"

const char *mproof_folder_temporary(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder == '/' ? folder : P_tmpdir;
}

/* A file server may map users, so a private folder that can be entered counts as well. */
bool mproof_folder_is_mine(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           (status.st_uid == geteuid() ||
            (geteuid() != 0 && !(status.st_mode & 077) && access(path, W_OK) == 0));
}

int mproof_folder_make(const char *path)
{
    if (mkdir(path, 0700) == 0)
        return 0;
    int error = errno;
    return error == EEXIST && mproof_folder_is_mine(path) ? 0 : error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void mproof_folder_remove(const char *path)
{
    if (mproof_folder_is_mine(path))
        nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

double mproof_folder_idle_seconds(const char *path, struct mproof_folder_watch *watch)
{
    /* Opening it makes NFS fetch its attributes afresh. */
    struct stat status;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0)
        close(folder);
    if (lstat(path, &status) != 0)
        return -1;
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    int64_t modified_ns = mproof_timespec_ns(status.st_mtim);
    if (!watch->since_ns || modified_ns != watch->modified_ns)
        *watch = (struct mproof_folder_watch){modified_ns, now_ns};
    return 1e-9 * (double)(now_ns - watch->since_ns);
}
