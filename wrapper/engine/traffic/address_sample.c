/* Keeps the latest accesses to different arrays whose registers have not been replaced. */
#include "wrapper/engine/traffic/address_sample.h"

void mproof_address_sample_pass(struct address_sample *address_sample, const struct instruction *at)
{
    struct address latest = at->access.address;
    bool adds = at->access.kind == ACCESS_PLAIN;
    if (!adds && !at->regs_killed)
        return;
    int kept = 0;
    for (int i = 0; i < address_sample->count; i++) {
        struct address old = address_sample->addresses[i];
        if (!(at->regs_killed & mproof_address_regs(old)) &&
            !(adds && old.base == latest.base && old.index == latest.index))
            address_sample->addresses[kept++] = old;
    }
    if (adds && !(at->regs_written & mproof_address_regs(latest))) {
        if (kept == SAMPLED_ADDRESSES)
            for (int i = 0, last = --kept; i < last; i++)
                address_sample->addresses[i] = address_sample->addresses[i + 1];
        address_sample->addresses[kept++] = latest;
    }
    address_sample->count = kept;
}

void mproof_address_sample_read(const struct address_sample *address_sample, const uint64_t *regs,
                                uintptr_t *addresses)
{
    for (int i = 0; i < address_sample->count; i++) {
        struct address address = address_sample->addresses[i];
        addresses[i] = address.displacement + (address.base == NO_REG ? 0 : regs[address.base]) +
                       (address.index == NO_REG ? 0 : regs[address.index] << address.scale_shift);
    }
}
