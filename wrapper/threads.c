/* Reads /proc/self/task. */
#include "wrapper/threads.h"

#include <dirent.h>
#include <stdlib.h>

static int is_thread(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

pid_t *mproof_threads_list(void)
{
    struct dirent **entries;
    int count = scandir("/proc/self/task", &entries, is_thread, NULL);
    if (count < 0)
        return NULL;
    pid_t *threads = calloc((size_t)count + 1, sizeof(*threads));
    for (int i = 0; i < count; i++) {
        if (threads)
            threads[i] = (pid_t)strtol(entries[i]->d_name, NULL, 10);
        free(entries[i]);
    }
    free(entries);
    return threads;
}

bool mproof_threads_include(const pid_t *list, pid_t thread)
{
    while (*list && *list != thread)
        list++;
    return *list;
}
