/* The addresses that a trace has just used, as far as the registers at one of its exits tell. */
#pragma once

#include "wrapper/engine/arch.h"
#include "wrapper/engine/traffic/traffic.h"

struct address_sample {
    struct address addresses[SAMPLED_ADDRESSES];
    int count;
};

/* Brings it up to date with one more instruction. */
void mproof_address_sample_pass(struct address_sample *address_sample,
                                const struct instruction *at);

/* Stores `count` addresses. Registers that have been stepped on since make them a little off. */
void mproof_address_sample_read(const struct address_sample *address_sample, const uint64_t *regs,
                                uintptr_t *addresses);
