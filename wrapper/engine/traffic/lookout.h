/* The addresses that a trace has just used, as far as the registers at one of its exits tell. */
#ifndef MPROOF_LOOKOUT_H
#define MPROOF_LOOKOUT_H

#include "wrapper/engine/arch.h"
#include "wrapper/engine/traffic/traffic.h"

struct lookout {
    struct address addresses[LOOKOUT_ADDRESSES];
    int count;
};

/* Brings it up to date with one more instruction. */
void mproof_lookout_pass(struct lookout *lookout, const struct instruction *at);

/* Stores `count` addresses. Registers that have been stepped on since make them a little off. */
void mproof_lookout_read(const struct lookout *lookout, const uint64_t *regs, uintptr_t *addresses);

#endif
