/* Parses lines such as "7f00-7f40 r-xp 00026000 fe:00 1234   /usr/lib/libc.so.6". */
#include "wrapper/process/maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "wrapper/process/files.h"

struct visitor {
    bool (*visit)(const struct mproof_map_entry *entry, void *argument);
    void *argument;
};

static bool parse_line(const char *line, void *argument)
{
    const struct visitor *visitor = argument;
    struct mproof_map_entry entry;
    char *rest;
    entry.start = strtoull(line, &rest, 16);
    entry.end = strtoull(rest + 1, &rest, 16);
    entry.protection = (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) |
                       (rest[3] == 'x' ? PROT_EXEC : 0);
    entry.is_shared = rest[4] == 's';
    entry.path = rest + strcspn(rest, "/[");
    return visitor->visit(&entry, visitor->argument);
}

bool mproof_maps_each(bool (*visit)(const struct mproof_map_entry *entry, void *argument),
                      void *argument)
{
    /* The process's own file is empty once its first thread has ended. */
    return mproof_proc_each_line("/proc/thread-self/maps", parse_line,
                                 &(struct visitor){visit, argument});
}
