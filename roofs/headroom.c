/* Memory limits, from /proc and /sys/fs/cgroup. */
#include "roofs/team.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/text.h"

#define NO_LIMIT (UINT64_C(1) << 62)

/* The number after `label` in a file, or `fallback` if there is none. */
static uint64_t read_number(const char *folder, const char *file, const char *label,
                            uint64_t fallback)
{
    sscanf(mproof_text_line(folder, file, label).text, "%" SCNu64, &fallback);
    return fallback;
}

/* Where a version of cgroups keeps the limit, and its labels for memory that cannot be dropped. */
struct version {
    const char *mount, *limit, *anonymous, *shared;
};
static const struct version VERSION_1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                         "total_rss ", "total_shmem "};
static const struct version VERSION_2 = {"/sys/fs/cgroup", "memory.max", "anon ", "shmem "};

/* Slurm limits the job, which is some levels above the group of a task. */
static uint64_t group_room(const char *root, const struct version *version, char *group)
{
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *folder = mproof_format("%s%s%s", root, version->mount, group);
        uint64_t room = read_number(folder, version->limit, "", UINT64_MAX);
        if (room < NO_LIMIT) {
            uint64_t used = read_number(folder, "memory.stat", version->anonymous, 0) +
                            read_number(folder, "memory.stat", version->shared, 0);
            room -= MIN(room, used);
        }
        least = MIN(least, room);
        free(folder);
    }
    return least;
}

uint64_t mproof_memory_headroom_bytes(const char *root)
{
    uint64_t kibibytes = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
    uint64_t least = kibibytes == UINT64_MAX ? UINT64_MAX : kibibytes * 1024;

    char *path = mproof_format("%s/proc/self/cgroup", root);
    FILE *groups = fopen(path, "re");
    free(path);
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
