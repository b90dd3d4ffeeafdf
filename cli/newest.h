/* For a shell's pattern that matches the profiles of several jobs. */
#pragma once

#include <stddef.h>

/*
 * If the paths are the profiles of several jobs, this lists them on standard error and leaves only
 * those of the newest job. Returns how many paths are left.
 */
size_t mproof_keep_newest_job(const char **paths, size_t count);
