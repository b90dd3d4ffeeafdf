/* Work whose FLOPs or bytes are known in advance, against which every source is checked. */
#pragma once

#include "roofs/kernels.h"

enum {
    MPROOF_MOST_KNOWN_KERNELS = 40
};

/* Either arithmetic, with `flops` above 0, or passes over memory that the caches do not hold. */
struct mproof_known_kernel {
    char name[64];
    struct mproof_flop_kernel arithmetic;
    void (*stream)(void *buffer, size_t bytes, uint64_t passes); /* run instead, if there is one */
    void *buffer;
    size_t bytes;
    uint64_t repeats;
    bool in_hbm;
    bool flushes; /* the caches would hold the buffer, so it is flushed from them after each pass */
    double flops, operand_bytes, read_bytes, written_bytes;
};

struct mproof_known_kernels {
    bool has_hbm;
    bool lacks_room; /* some work is left out for want of free memory */
    size_t count;
    struct mproof_known_kernel rows[MPROOF_MOST_KNOWN_KERNELS];
};

/*
 * The first call pins the caller to one CPU, and maps memory for good. Where there is too little,
 * the list holds only arithmetic.
 */
const struct mproof_known_kernels *mproof_known_kernels(void);

void mproof_known_kernel_run(const struct mproof_known_kernel *known);
