/* Finds mproof's own files from one another, so that an install can be moved. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#define MPROOF_THIS_PROGRAM "/proc/self/exe"

/*
 * `name` is relative to the library folder: "libmproof.so", or "mproof/<file>" for a helper.
 * `self` is the file that asks: the library, the mproof command or a helper. In a build tree,
 * helpers are at the top. False if there is no such file.
 */
bool mproof_installed_find(const char *self, const char *name, char path[PATH_MAX]);
