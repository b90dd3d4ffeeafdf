/* The per-user cache of what is measured once for each node type. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The JSON stored under a file name, which the caller owns; NULL, silently, if there is none. */
json_t *mproof_cache_load(const char *name);

/* Replaces the entry in one step, so that nodes may share the folder. False sets errno. */
bool mproof_cache_store(const char *name, const json_t *value);
