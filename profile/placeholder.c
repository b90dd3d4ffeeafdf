/* The link's target says what it is to whoever lists the folder. */
#include "profile/placeholder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

#define PREFIX "not-yet-saved-by-job-"

void mproof_placeholder_put(const char *path, const char *job)
{
    char *target = mproof_format(PREFIX "%s", job);
    (void)!symlink(target, path);
    free(target);
}

char *mproof_placeholder_job(const char *path)
{
    char target[128] = "";
    return readlink(path, target, sizeof(target) - 1) > 0 &&
                   !strncmp(target, PREFIX, strlen(PREFIX))
               ? mproof_format("%s", target + strlen(PREFIX))
               : NULL;
}

bool mproof_placeholder_is_at(const char *path, const char *job)
{
    char *found = mproof_placeholder_job(path);
    bool matches = found && (!job || !strcmp(found, job));
    free(found);
    return matches;
}
