/*
 * A loop spins if it says so with a pause instruction, or if it reads memory and a trip through it
 * changes nothing: it stores nothing, and hands no register on to the next trip. An atomic store
 * is an attempt on a lock, unless the loop loads more than the lock's address: then it retries
 * an update, which is work.
 */
#include "wrapper/engine/spin_loops.h"

#include "wrapper/engine/arch.h"
#include "wrapper/engine/system.h"

enum {
    LONGEST_LOOP_BYTES = 64,
    PAUSE_BYTES = 2,
};

/* Only the page of `running` is sure to be there. */
static bool decode_near(uintptr_t running, uintptr_t pc, struct instruction *out)
{
    return pc / PAGE_BYTES == running / PAGE_BYTES &&
           mproof_decode((const void *)pc, PAGE_BYTES - pc % PAGE_BYTES, pc, out);
}

/* Finds the first branch that leads back to `pc` or before it. */
static bool find_loop(uintptr_t pc, struct instruction *last)
{
    for (uintptr_t at = pc; at < pc + LONGEST_LOOP_BYTES && decode_near(pc, at, last);
         at += last->length) {
        bool jumps = last->flow == FLOW_JUMP;
        if ((jumps || last->flow == FLOW_BRANCH) && last->target <= at)
            return last->target <= pc && at - last->target < LONGEST_LOOP_BYTES;
        if (jumps || last->flow >= FLOW_JUMP_INDIRECT)
            break;
    }
    return false;
}

bool mproof_is_spin_loop(uintptr_t pc)
{
    /* A pause takes long, so in a loop of any shape most samples fall just behind it. */
    struct instruction step, last;
    if (decode_near(pc, pc - PAUSE_BYTES, &step) && step.pauses)
        return true;
    if (!find_loop(pc, &last))
        return false;
    uint16_t inherited = 0, replaced = 0, written = 0;
    uint16_t loaded = 0, may_be_loaded = UINT16_MAX;
    bool loads = false, has_effect = false;
    for (uintptr_t at = last.target; at < last.pc; at += step.length) {
        if (!decode_near(pc, at, &step) || step.flow == FLOW_JUMP ||
            step.flow >= FLOW_JUMP_INDIRECT)
            return false;
        if (step.pauses)
            return true;
        replaced |= step.zeroes ? step.regs_written : 0;
        inherited |= step.regs_read & ~replaced;
        replaced |= step.regs_killed;
        written |= step.regs_written;
        loads |= step.work.bytes > 0;
        if (step.is_atomic)
            may_be_loaded = mproof_address_regs(step.access.address);
        else if (step.work.bytes > 0)
            loaded |= step.regs_written;
        has_effect |=
            (step.stores && !step.is_atomic) || step.work.classes || step.flow == FLOW_CALL;
    }
    return loads && !has_effect && !(loaded & ~may_be_loaded) && !(inherited & written);
}
