/*
 * A thread's part of the caches. Ranks and busy threads get equal parts, but a line that several
 * threads use takes room only once, and comes from memory only once.
 */
#pragma once

#include "wrapper/engine/traffic/ratio.h"

struct sharing {
    struct cache_model *model;
    struct sharing *next; /* among all threads' */
    int64_t own_misses;   /* the ratio of the model's misses that no other thread spares it */
};

/* Sizes the model by how much of it other threads' models hold too. Models must never be freed. */
void mproof_sharing_fit(struct sharing *sharing, struct cache_model *model);
