/* The libraries in which threads wait for each other. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool mproof_begins_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

/* By file name, since Python loads libraries privately and wheels rename their symbols. */
static inline bool mproof_is_openmp_runtime(const char *file_name)
{
    static const char *const runtimes[] = {
        "libgomp", "libomp.", "libomp-", "libiomp5", "libnvomp", "libcraymp", NULL,
    };
    return mproof_begins_with_any(file_name, runtimes);
}
