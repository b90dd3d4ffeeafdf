/* Finds blocks, and strings hot ones together into traces. */
#include "wrapper/engine/plan.h"

#include <string.h>

#include "wrapper/engine/mappings.h"

enum {
    /* A counter in memory takes several cycles to update, so short loops are unrolled to this. */
    UNROLLED_INSTRUCTIONS = 96,
    MOST_COPIES = 12,
    INLINED_CALLS = 8,
    SURE_LEAD = 3,
    LONGEST_LEAD = 100,
    MISS_WEIGHT = 2,
};

extern const char __start_mproof_gates[] __attribute__((weak, visibility("hidden")));
extern const char __stop_mproof_gates[] __attribute__((weak, visibility("hidden")));

static bool is_gate(uintptr_t pc)
{
    return pc >= (uintptr_t)__start_mproof_gates && pc < (uintptr_t)__stop_mproof_gates;
}

bool mproof_decode_in(const struct code_mapping *mapping, uintptr_t pc, struct instruction *out)
{
    if (pc < mapping->start || pc >= mapping->end)
        return false;
    size_t available = mapping->end - pc;
    struct code_mapping next;
    if (available < LONGEST_INSTRUCTION && mproof_mappings_find_code(mapping->end, &next))
        available = LONGEST_INSTRUCTION;
    return mproof_decode((const void *)pc, MPROOF_MIN(available, LONGEST_INSTRUCTION), pc, out);
}

struct work mproof_step_work(const struct plan *plan, const struct step *step)
{
    if (plan->blocks[step->block]->owner != OWNER_APPLICATION)
        return (struct work){.instructions = 1};
    return step->instruction.work;
}

static uint32_t checksum_of(const struct block *block)
{
    return block->is_mutable ? mproof_hash_word(mproof_hash(MPROOF_HASH_START,
                                                            (const void *)block->pc, block->length))
                             : 0;
}

bool mproof_block_is_current(const struct block *block)
{
    return block->checksum == checksum_of(block);
}

static void describe(struct block *block, const struct code_mapping *mapping, struct plan *plan)
{
    struct step *last = &plan->steps[plan->step_count - 1];
    last->ends_block = true;
    block->kind = BLOCK_CODE;
    block->length = last->instruction.pc + last->instruction.length - block->pc;
    block->instructions = plan->step_count;
    block->flow = last->instruction.flow;
    block->target = last->instruction.target;
    block->target_lead = 0;
    block->through_slot = last->instruction.rip_relative && !last->instruction.segment;
    block->owner = mapping->owner;
    block->is_mutable = mapping->is_mutable;
    block->checksum = checksum_of(block);
    block->flags_dead = !mapping->is_mutable && mproof_flags_are_dead(mapping, plan);
    block->spins = mapping->owner == OWNER_THREADING;
    block->bytes = 0;
    for (int i = 0; i < plan->step_count; i++) {
        block->spins |= plan->steps[i].instruction.pauses;
        block->bytes += mproof_step_work(plan, &plan->steps[i]).bytes;
    }
}

/*
 * A restartable sequence, as in TCMalloc, begins by storing the address of its description.
 * The kernel would not restart a copy.
 */
static bool begins_restartable_sequence(const struct plan *plan, const struct step *step)
{
    const struct instruction *at = &step->instruction;
    uintptr_t after = at->pc + at->length;
    uintptr_t address =
        mproof_stored_pointer(at, step > plan->steps ? &step[-1].instruction : NULL);
    const struct {
        uint64_t version_and_flags, start, length, abort;
    } *sequence = (const void *)address;
    if (address % sizeof(*sequence) || !mproof_is_readable(sequence) ||
        sequence->start - after >= PAGE_BYTES)
        return false;
    uint32_t signature = 0;
    const uint32_t *before_abort = (const uint32_t *)sequence->abort - 1;
    if (mproof_is_readable(before_abort))
        memcpy(&signature, before_abort, sizeof(signature));
    return signature == RESTART_SIGNATURE;
}

bool mproof_plan_block(struct block *block, struct plan *plan)
{
    plan->blocks[0] = block;
    plan->block_count = 1;
    plan->loops = false;
    plan->step_count = 0;
    if (is_gate(block->pc)) {
        block->kind = BLOCK_GATE;
        block->flags_dead = true;
        return true;
    }

    struct code_mapping mapping;
    if (!mproof_mappings_find_code(block->pc, &mapping))
        return false;
    for (uintptr_t pc = block->pc; plan->step_count < BLOCK_INSTRUCTIONS;) {
        struct step *step = &plan->steps[plan->step_count];
        if (!mproof_decode_in(&mapping, pc, &step->instruction))
            break;
        if (step->instruction.flow == FLOW_SYSCALL) {
            if (plan->step_count)
                break;
            block->kind = BLOCK_SYSCALL;
            block->length = step->instruction.length;
            return true;
        }
        if (begins_restartable_sequence(plan, step))
            return false;
        step->block = 0;
        step->ends_block = false;
        plan->step_count++;
        pc += step->instruction.length;
        if (step->instruction.flow != FLOW_NEXT)
            break;
    }
    if (!plan->step_count)
        return false;
    describe(block, &mapping, plan);
    mproof_find_live(NULL, plan);
    return true;
}

static void decode_blocks(const struct thread *thread, struct plan *plan)
{
    plan->step_count = 0;
    for (int i = 0; i < plan->block_count; i++) {
        uintptr_t pc = plan->blocks[i]->pc, end = pc + plan->blocks[i]->length;
        while (pc < end && plan->step_count < TRACE_INSTRUCTIONS) {
            struct step *step = &plan->steps[plan->step_count];
            if (!mproof_decode((const void *)pc, end - pc, pc, &step->instruction))
                break;
            pc += step->instruction.length;
            step->block = i;
            step->ends_block = pc == end;
            plan->step_count++;
        }
    }
    mproof_find_live(thread, plan);
}

void mproof_block_note_target(struct block *block, uintptr_t target)
{
    if (block->through_slot)
        return;
    if (!block->target_lead)
        block->target = target;
    int lead = block->target_lead + (block->target == target ? 1 : -MISS_WEIGHT);
    block->target_lead = MPROOF_MIN(MPROOF_MAX(lead, 0), LONGEST_LEAD);
}

static uintptr_t usual_target(const struct block *block)
{
    return block->target_lead >= SURE_LEAD ? block->target : 0;
}

struct calls {
    uintptr_t return_addresses[INLINED_CALLS];
    int depth;
    bool has_returned; /* from the function in which the trace began */
};

static uintptr_t likelier_side(const struct thread *thread, const struct block *block)
{
    int64_t bias = 0;
    for (int i = 0; i < block->first->exit_count; i++) {
        const struct exit *exit = &block->first->exits[i];
        bias += (exit->taken ? 1 : -1) * mproof_exit_runs(&thread->counters, exit);
    }
    return bias > 0 ? block->target : block->pc + block->length;
}

/* Where control most likely goes after the block; 0 where a trace cannot follow. */
static uintptr_t successor(const struct thread *thread, const struct block *block,
                           struct calls *calls)
{
    if (block->flow == FLOW_CALL || block->flow == FLOW_CALL_INDIRECT) {
        if (calls->depth == INLINED_CALLS)
            return 0;
        calls->return_addresses[calls->depth++] = block->pc + block->length;
    }
    switch (block->flow) {
    case FLOW_NEXT:
        return block->pc + block->length;
    case FLOW_JUMP:
    case FLOW_CALL:
        return block->target;
    case FLOW_BRANCH:
        return likelier_side(thread, block);
    case FLOW_JUMP_INDIRECT:
    case FLOW_CALL_INDIRECT:
        return block->through_slot ? *(const uintptr_t *)block->target : usual_target(block);
    case FLOW_RETURN:
        calls->has_returned |= !calls->depth;
        return calls->depth ? calls->return_addresses[--calls->depth] : usual_target(block);
    default:
        return 0;
    }
}

static bool can_follow(const struct plan *plan, const struct block *next, int calls_deep)
{
    const struct block *last = plan->blocks[plan->block_count - 1];
    if (!next || next->kind != BLOCK_CODE || next->is_mutable || last->is_mutable ||
        next->owner != last->owner || next->spins != last->spins)
        return false;
    /* A loop gets a trace of its own, but a function is copied into each caller's. */
    bool jumps_back = (last->flow == FLOW_BRANCH || last->flow == FLOW_JUMP) &&
                      next->pc <= last->pc && next->pc + next->length == last->pc + last->length;
    const struct fragment *own = next->fragment;
    if (jumps_back ||
        (own->trace && (own->trace->loops || (!calls_deep && last->flow < FLOW_JUMP_INDIRECT))))
        return false;
    for (int i = 0; i < plan->block_count && !calls_deep; i++)
        if (plan->blocks[i] == next)
            return false;
    return true;
}

static void unroll(struct plan *plan, int instructions)
{
    int period = plan->block_count;
    int copies = MPROOF_MIN(UNROLLED_INSTRUCTIONS / instructions, MOST_COPIES);
    for (; plan->block_count < MPROOF_MIN(copies, TRACE_BLOCKS / period) * period;
         plan->block_count++)
        plan->blocks[plan->block_count] = plan->blocks[plan->block_count - period];
}

void mproof_plan_trace(struct thread *thread, struct block *head, struct plan *plan)
{
    struct calls calls = {.depth = 0};
    int instructions = 0;
    plan->block_count = 0;
    plan->loops = false;
    for (struct block *block = head;;) {
        plan->blocks[plan->block_count++] = block;
        instructions += block->instructions;
        block = mproof_block_find(&thread->blocks, successor(thread, block, &calls));
        plan->loops = block == head && !calls.depth;
        if (plan->loops || plan->block_count == TRACE_BLOCKS ||
            (block == head && calls.has_returned) || !can_follow(plan, block, calls.depth) ||
            instructions + block->instructions > TRACE_INSTRUCTIONS)
            break;
    }
    if (plan->loops && !head->is_mutable)
        unroll(plan, instructions);
    decode_blocks(thread, plan);
}

void mproof_plan_again(struct thread *thread, const struct fragment *fragment, struct plan *plan)
{
    plan->loops = fragment->trace && fragment->trace->loops;
    plan->block_count = fragment->block_count;
    for (int i = 0; i < plan->block_count; i++)
        plan->blocks[i] = fragment->blocks[i];
    decode_blocks(thread, plan);
}
