/* Memory limits, from /proc and /sys/fs/cgroup. */
#include "roofs/headroom.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

#define NO_LIMIT (UINT64_C(1) << 62)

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

/* Where a version of cgroups keeps the limit, and the labels of the memory that cannot be dropped.
 */
struct version {
    const char *mount, *limit, *anonymous, *shared;
};
static const struct version VERSION_1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                         "total_rss ", "total_shmem "};
static const struct version VERSION_2 = {"/sys/fs/cgroup", "memory.max", "anon ", "shmem "};

static uint64_t less_use(uint64_t room, const char *folder, const char *group, const char *label)
{
    uint64_t used = labelled_number(open_file(folder, group, "memory.stat"), label);
    return used == UINT64_MAX ? room : room - MIN(room, used);
}

/* Slurm limits the job, which is some levels above the group of a task. */
static uint64_t group_room(const char *root, const struct version *version, char *group)
{
    char *folder = mproof_format("%s%s", root, version->mount);
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        uint64_t room = labelled_number(open_file(folder, group, version->limit), "");
        if (room < NO_LIMIT)
            room = less_use(less_use(room, folder, group, version->anonymous), folder, group,
                            version->shared);
        least = MIN(least, room);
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
            limit = group_room(root, &VERSION_1, version_1 + strlen(":memory:"));
        else if (!strncmp(line, "0::", strlen("0::")))
            limit = group_room(root, &VERSION_2, line + strlen("0::"));
        least = MIN(least, limit);
    }
    fclose(groups);
    return least;
}
