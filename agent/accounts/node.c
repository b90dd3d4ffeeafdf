/* The limit on the job's memory, and the time that a hypervisor steals. */
#include "agent/accounts/node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "profile/keys.h"

struct limit {
    double bytes;
    char *group; /* the folder that sets it */
};

/* A group is also bound by those above it. A container may show only some of their folders. */
static void tighten(struct limit *limit, const char *root, const char *mount, const char *group,
                    const char *file)
{
    char *folder = mproof_format("%s%s%s", root, mount, group);
    const char *top = folder + strlen(root) + strlen(mount);
    for (char *end = strchr(folder, '\0'); end && end >= top; end = strrchr(folder, '/')) {
        *end = '\0';
        double bytes = strtod(mproof_text_line(folder, file, "").text, NULL); /* or "max" */
        if (bytes > 0 && bytes <= limit->bytes) {
            free(limit->group);
            *limit = (struct limit){bytes, mproof_format("%s", folder)};
        }
    }
    free(folder);
}

/* Each line is "number:controllers:group". Version 2 has one line, which names no controller. */
static struct limit limit_of(const char *root, pid_t process, double node_bytes)
{
    struct limit limit = {node_bytes, mproof_format("node")};
    char *path = mproof_format("%s/proc/%d/cgroup", root, process), *line = NULL;
    FILE *stream = fopen(path, "re");
    for (size_t room = 0; stream && getline(&line, &room, stream) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && !*controllers)
            tighten(&limit, root, "/sys/fs/cgroup", group, "memory.max");
        else if (group && strstr(controllers, "memory"))
            tighten(&limit, root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    }
    if (stream)
        fclose(stream);
    free(line);
    free(path);
    return limit;
}

double mproof_node_memory_limit(const char *root, const pid_t *processes, size_t count)
{
    double node_bytes =
        1024 * strtod(mproof_text_line(root, "proc/meminfo", "MemTotal:").text, NULL);
    double bytes = 0;
    struct mproof_keys groups = {0};
    for (size_t i = 0; i < count; i++) {
        struct limit limit = limit_of(root, processes[i], node_bytes);
        size_t known = groups.count;
        if (mproof_keys_number(&groups, limit.group, strlen(limit.group)) == known)
            bytes += limit.bytes;
        free(limit.group);
    }
    mproof_keys_clear(&groups);
    return fmin(bytes, node_bytes);
}

void mproof_node_read_steal(double *busy, double *stolen)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        STEAL = 7,
        FIELDS
    };
    struct mproof_line line = mproof_text_line("/proc", "stat", "cpu ");
    double fields[FIELDS];
    char *rest = line.text;
    for (int field = 0; field < FIELDS; field++)
        fields[field] = strtod(rest, &rest);
    *busy = fields[USER] + fields[NICE] + fields[SYSTEM];
    *stolen = fields[STEAL];
}
