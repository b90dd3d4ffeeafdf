/* Memory limits, from /proc and /sys/fs/cgroup. */
#include "roofs/headroom.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

static FILE *open_file(const char *folder, const char *group, const char *name)
{
    char *path = mproof_format("%s%s/%s", folder, group, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* The number after `label` at the start of a line; UINT64_MAX if there is none. Closes the file. */
static uint64_t labelled_number(FILE *file, const char *label)
{
    if (!file)
        return UINT64_MAX;
    uint64_t number = UINT64_MAX;
    char line[256];
    while (number == UINT64_MAX && fgets(line, sizeof(line), file))
        if (!strncmp(line, label, strlen(label)))
            sscanf(line + strlen(label), "%" SCNu64, &number);
    fclose(file);
    return number;
}

/* Slurm limits the job, which is some levels above the group of a task. */
static uint64_t group_limit(const char *root, const char *mount, char *group, const char *name)
{
    char *folder = mproof_format("%s%s", root, mount);
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        uint64_t limit = labelled_number(open_file(folder, group, name), "");
        least = MIN(least, limit);
    }
    free(folder);
    return least;
}

uint64_t mproof_memory_headroom_bytes(const char *root)
{
    uint64_t kibibytes = labelled_number(open_file(root, "/proc", "meminfo"), "MemAvailable:");
    uint64_t least = kibibytes == UINT64_MAX ? UINT64_MAX : kibibytes * 1024;

    FILE *groups = open_file(root, "/proc/self", "cgroup");
    if (!groups)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof(line), groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        uint64_t limit = UINT64_MAX;
        if (version_1)
            limit = group_limit(root, "/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                "memory.limit_in_bytes");
        else if (!strncmp(line, "0::", strlen("0::")))
            limit = group_limit(root, "/sys/fs/cgroup", line + strlen("0::"), "memory.max");
        least = MIN(least, limit);
    }
    fclose(groups);
    return least;
}
