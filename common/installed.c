/* Tries each place where a file would be, as seen from each kind of caller. */
#include "common/installed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool find_in(const char *folder, const char *way, const char *name, char path[PATH_MAX])
{
    char candidate[PATH_MAX];
    return snprintf(candidate, sizeof(candidate), "%s/%s/%s", folder, way, name) < PATH_MAX &&
           realpath(candidate, path);
}

bool mproof_installed_find(const char *self, const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    if (!realpath(self, folder))
        return false;
    char *own_name = strrchr(folder, '/');
    *own_name++ = '\0';
    if (!strcmp(basename(folder), ".libs"))
        *strrchr(folder, '/') = '\0';
    if (find_in(folder, ".libs", "libmproof.so", path))
        return find_in(folder, ".", basename(name), path) || find_in(folder, ".libs", name, path);
    const char *way = !strncmp(own_name, "libmproof", strlen("libmproof")) ? "."
                      : !strcmp(own_name, "mproof")                        ? MPROOF_BIN_TO_LIB
                                                                           : "..";
    return find_in(folder, way, name, path);
}
