/*
 * Holds a profile's name from a rank's failure until the first save. It is a link that leads
 * nowhere, so a shell's pattern finds it, but nothing that can be opened is ever less than a
 * profile. A healthy job never has one: a program that goes through its folder would trip over it.
 */
#ifndef MPROOF_PLACEHOLDER_H
#define MPROOF_PLACEHOLDER_H

#include <stdbool.h>

/* Does nothing if something is at the path. */
void mproof_placeholder_put(const char *path, const char *job);

/* The job whose placeholder is at the path, which the caller frees; NULL if there is none. */
char *mproof_placeholder_job(const char *path);

/* Whether that of `job` is there; with NULL, that of any. */
bool mproof_placeholder_is_at(const char *path, const char *job);

#endif
