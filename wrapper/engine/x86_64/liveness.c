/* Which registers and flags the code that the engine adds may use, and what some idioms mean. */
#include <string.h>

#include "wrapper/engine/plan.h"

enum {
    /* What `dec` changes. An exit may use it if the target writes these before reading them. */
    COUNTER_FLAGS = STATUS_FLAGS & ~CARRY_FLAG,
    FLAGS_LOOKAHEAD = 24,
    INT3 = 0xcc,
};

/* Follows the plan's one block, and then plain jumps and calls, until the flags' fate is known. */
bool mproof_flags_are_dead(const struct code_mapping *mapping, const struct plan *plan)
{
    uint16_t undecided = COUNTER_FLAGS;
    struct instruction beyond;
    const struct instruction *at = &plan->steps[0].instruction;
    for (int i = 0; i < plan->step_count + FLAGS_LOOKAHEAD; i++) {
        if (i < plan->step_count) {
            at = &plan->steps[i].instruction;
        } else {
            uintptr_t next = at->flow == FLOW_NEXT ? at->pc + at->length : at->target;
            if (at->flow > FLOW_CALL || !mproof_decode_in(mapping, next, &beyond))
                return false;
            at = &beyond;
        }
        if (at->flags_read & undecided)
            return false;
        undecided &= ~at->flags_killed;
        if (!undecided)
            return true;
    }
    return false;
}

static uint16_t flags_live_at(const struct thread *thread, uintptr_t pc)
{
    const struct block *block = thread ? mproof_block_find(&thread->blocks, pc) : NULL;
    return block && block->flags_dead ? CARRY_FLAG : STATUS_FLAGS;
}

void mproof_find_live(const struct thread *thread, struct plan *plan)
{
    uint16_t regs = UINT16_MAX, flags = STATUS_FLAGS;
    for (int i = plan->step_count - 1; i >= 0; i--) {
        struct step *step = &plan->steps[i];
        const struct instruction *at = &step->instruction;
        if (at->flow > FLOW_CALL) {
            regs = UINT16_MAX;
            flags |= at->flow != FLOW_BRANCH ? STATUS_FLAGS
                                             : flags_live_at(thread, at->target) |
                                                   flags_live_at(thread, at->pc + at->length);
        }
        step->live_regs = regs = (regs & ~at->regs_killed) | at->regs_read | 1 << RSP;
        step->live_flags = flags = (flags & ~at->flags_killed) | at->flags_read;
    }
}

bool mproof_is_breakpoint(const struct instruction *at)
{
    return at->flow == FLOW_TRAP && *(const uint8_t *)at->pc == INT3;
}

uintptr_t mproof_stored_pointer(const struct instruction *at, const struct instruction *before)
{
    uint32_t immediate = 0;
    if (!at->stores || at->access.bytes != sizeof(uint64_t))
        return 0;
    if (before && before->is_lea64)
        return before->target;
    if (at->moves_constant)
        memcpy(&immediate, (const uint32_t *)(at->pc + at->length) - 1, sizeof(immediate));
    return immediate;
}
