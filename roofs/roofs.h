/* Roofs: the measured ceilings of a node type. */
#ifndef MPROOF_ROOFS_H
#define MPROOF_ROOFS_H

#include <stddef.h>
#include <stdint.h>

#include "common/status.h"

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

/* One point of a roof's curve over core counts. */
struct mproof_roof {
    char name[64];
    uint32_t kind, origin;
    uint32_t precision_bits; /* compute roofs: 32 or 64; 0 if unknown */
    uint32_t vector_bits;    /* compute roofs: 0 for scalar */
    uint32_t fused;          /* compute roofs: 1 with FMA */
    uint32_t cores;
    double rate;   /* of all those cores together */
    double spread; /* of the repeats, relative to the rate */
};

struct mproof_roofs {
    char type[128]; /* the node type: equal on nodes whose roofs are interchangeable */
    size_t count;
    struct mproof_roof *rows; /* owned */
};

#endif
