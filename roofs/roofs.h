/* Roofs: the measured ceilings of a node type. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/status.h"

enum mproof_level {
    MPROOF_LEVEL_L1,
    MPROOF_LEVEL_L2,
    MPROOF_LEVEL_L3,
    MPROOF_LEVEL_HBM,
    MPROOF_LEVEL_DRAM,
    MPROOF_LEVEL_COUNT,
};

/* Also the names of their roofs. */
extern const char *const mproof_level_names[MPROOF_LEVEL_COUNT];

/* The numbers are part of the file format. */
enum mproof_roof_kind {
    MPROOF_ROOF_BANDWIDTH, /* GB/s; named L1, L2, L3, DRAM, HBM or by the user */
    MPROOF_ROOF_COMPUTE,   /* GFLOP/s */
};

enum mproof_roof_origin {
    MPROOF_ROOF_MEASURED,
    MPROOF_ROOF_DISTURBED, /* measured while something else ran, so probably too low */
    MPROOF_ROOF_CUSTOM,
};

/* Whether charts draw a roof. It bounds the work either way. */
enum mproof_roof_showing {
    MPROOF_SHOWN_BY_DEFAULT,
    MPROOF_SHOWN_NEVER,
    MPROOF_SHOWN_ALWAYS,
};

enum {
    MPROOF_UNSTATED_WIDTH = UINT16_MAX, /* a peak with whichever vectors its node has */
    MPROOF_MOST_ROOF_CORES = 1 << 20,
    MPROOF_SIZED_CACHES = MPROOF_LEVEL_L3 + 1,
};

/* One instance of a data cache. Either figure is 0 if it is not known. */
struct mproof_cache {
    double bytes;
    uint32_t cores; /* that share it */
};

/* One point of a roof's curve over core counts. */
struct mproof_roof {
    char name[64];
    uint32_t kind, origin;
    uint32_t precision_bits; /* compute roofs: 32 or 64; 0 if unknown */
    uint32_t vector_bits;    /* compute roofs: 0 for scalar */
    uint32_t fused;          /* compute roofs: 1 with FMA */
    uint32_t cores;          /* 0: the rate holds for any number of cores */
    uint32_t showing;        /* enum mproof_roof_showing */
    double rate;             /* of all those cores together */
    double spread;           /* of the repeats, relative to the rate */
};

struct mproof_roofs {
    char type[128]; /* the node type: equal on nodes whose roofs are interchangeable */
    size_t count;
    struct mproof_roof *rows; /* owned */
    struct mproof_cache caches[MPROOF_SIZED_CACHES];
};

/* These end the program with a message when memory runs out; no rank links them. */
void mproof_roofs_add(struct mproof_roofs *roofs, const struct mproof_roof *row);
void mproof_roofs_free(struct mproof_roofs *roofs); /* the rows, not the struct */

/* The first row of the roof with this name, in any case; NULL if there is none. */
const struct mproof_roof *mproof_roofs_find(const struct mproof_roofs *roofs, const char *name);

/* Whether each core has its own, so that the rate grows with the number of cores. */
bool mproof_roof_is_per_core(const struct mproof_roof *roof);

/* The largest number of cores for which any roof has a point. */
uint32_t mproof_roofs_most_cores(const struct mproof_roofs *roofs);

/* What `cores` cores reach together, read off the roof's curve; NaN if there is no such roof. */
double mproof_roofs_rate(const struct mproof_roofs *roofs, const char *name, uint32_t cores);

/* One row for each roof, at `cores` cores. The caller frees the result. */
struct mproof_roofs mproof_roofs_at(const struct mproof_roofs *roofs, uint32_t cores);
