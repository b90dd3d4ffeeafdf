/* Keeps the latest accesses to different arrays whose registers have not been replaced. */
#include "wrapper/engine/traffic/lookout.h"

void mproof_lookout_pass(struct lookout *lookout, const struct instruction *at)
{
    struct address latest = at->access.address;
    bool adds = at->access.kind == ACCESS_PLAIN;
    if (!adds && !at->regs_killed)
        return;
    int kept = 0;
    for (int i = 0; i < lookout->count; i++) {
        struct address old = lookout->addresses[i];
        if (!(at->regs_killed & mproof_address_regs(old)) &&
            !(adds && old.base == latest.base && old.index == latest.index))
            lookout->addresses[kept++] = old;
    }
    if (adds && !(at->regs_written & mproof_address_regs(latest))) {
        if (kept == LOOKOUT_ADDRESSES)
            for (int i = 0, last = --kept; i < last; i++)
                lookout->addresses[i] = lookout->addresses[i + 1];
        lookout->addresses[kept++] = latest;
    }
    lookout->count = kept;
}

void mproof_lookout_read(const struct lookout *lookout, const uint64_t *regs, uintptr_t *addresses)
{
    for (int i = 0; i < lookout->count; i++) {
        struct address address = lookout->addresses[i];
        addresses[i] = address.displacement + (address.base == NO_REG ? 0 : regs[address.base]) +
                       (address.index == NO_REG ? 0 : regs[address.index] << address.scale_shift);
    }
}
