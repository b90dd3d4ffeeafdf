/* Files under $XDG_CACHE_HOME/mproof. */
#include "roofs/cache.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/folders.h"

/* Compute nodes may have a home that is read-only, or none. */
static bool find_folder(char folder[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    errno = ENAMETOOLONG;
    if (cache && *cache == '/') /* the XDG rules say to ignore a relative path */
        return snprintf(folder, PATH_MAX, "%s/mproof", cache) < PATH_MAX;
    if (home && access(home, W_OK) == 0)
        return snprintf(folder, PATH_MAX, "%s/.cache/mproof", home) < PATH_MAX;
    snprintf(folder, PATH_MAX, "%s/mproof-cache-%u", mproof_folder_temporary(), geteuid());
    errno = mproof_folder_make(folder);
    return !errno;
}

static bool locate(const char *name, const char *suffix, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    return find_folder(folder) &&
           snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX;
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

json_t *mproof_cache_load(const char *name)
{
    char path[PATH_MAX];
    return locate(name, "", path) ? json_load_file(path, 0, NULL) : NULL;
}

bool mproof_cache_store(const char *name, const json_t *value)
{
    char path[PATH_MAX], partial[PATH_MAX];
    if (!locate(name, "", path) || !locate(name, ".XXXXXX", partial))
        return false;
    make_parents(path);
    int descriptor = mkstemp(partial);
    if (descriptor < 0)
        return false;

    char *text = json_dumps(value, JSON_INDENT(1));
    bool written = text && dprintf(descriptor, "%s\n", text) > 0;
    free(text);
    if (close(descriptor) == 0 && written && rename(partial, path) == 0)
        return true;
    int cause = errno;
    unlink(partial);
    errno = cause;
    return false;
}
