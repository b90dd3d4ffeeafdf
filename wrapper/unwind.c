/* Applies cached unwind rules to a stack. */
#include "wrapper/unwind.h"

#include <stdatomic.h>

#include "wrapper/cfi.h"
#include "wrapper/hash.h"
#include "wrapper/objects.h"

enum {
    CACHE_BITS = 11
};

union packed_rule {
    struct mproof_cfi_rule rule;
    uint64_t word;
};

/* `check` is the address mixed with the rule, so a slot that two threads tore is only a miss. */
static struct slot {
    _Atomic uint64_t rule, check;
} cache[1 << CACHE_BITS];

__attribute__((cold, noinline)) static uint64_t refill(struct slot *slot, uintptr_t pc)
{
    struct mproof_object object;
    union packed_rule packed = {.word = 0};
    if (mproof_objects_find(pc, &object) && object.unwind_header)
        packed.rule = mproof_cfi_rule(object.unwind_header, pc);
    slot->rule = packed.word;
    slot->check = pc ^ packed.word * MPROOF_HASH_FACTOR;
    return packed.word;
}

static inline struct mproof_cfi_rule rule_at(uintptr_t pc)
{
    struct slot *slot = &cache[(pc ^ pc >> CACHE_BITS) % (1 << CACHE_BITS)];
    union packed_rule packed = {.word = slot->rule};
    if (slot->check != (pc ^ packed.word * MPROOF_HASH_FACTOR))
        packed.word = refill(slot, pc);
    return packed.rule;
}

__attribute__((no_sanitize("address"))) static inline bool
read_stack(uintptr_t address, uintptr_t start, uintptr_t end, uintptr_t *value)
{
    if (address < start || address > end - sizeof *value || address % sizeof *value)
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

static inline bool step(struct mproof_frame *frame, uintptr_t stack_end)
{
    struct mproof_cfi_rule rule = rule_at(frame->pc - !frame->interrupted);
    uintptr_t sp = frame->sp;
    uintptr_t cfa = (rule.base == MPROOF_CFA_SP ? sp : frame->fp) + rule.cfa_offset;
    if (rule.base == MPROOF_CFA_UNKNOWN ||
        (rule.base == MPROOF_CFA_STORED && !read_stack(cfa, sp, stack_end, &cfa)) || cfa <= sp ||
        !read_stack(cfa + rule.return_offset, sp, stack_end, &frame->pc))
        return false;
    /* In an epilogue the slot lies below the stack pointer, and fp has been restored from it. */
    if (rule.fp_offset || rule.fp_at_fp)
        read_stack(rule.fp_at_fp ? frame->fp : cfa + rule.fp_offset, sp, stack_end, &frame->fp);
    frame->sp = cfa;
    frame->interrupted = false;
    return frame->pc;
}

int mproof_unwind(struct mproof_frame frame, uintptr_t stack_end, uintptr_t *callers, int most)
{
    int count = 0;
    while (count < most && frame.sp < stack_end && step(&frame, stack_end))
        callers[count++] = frame.pc;
    return count;
}
