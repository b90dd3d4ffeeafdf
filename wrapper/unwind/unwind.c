/* Applies cached unwind rules to a stack. */
#include "wrapper/unwind/unwind.h"

#include <stddef.h>

#include "common/hash.h"
#include "wrapper/unwind/objects.h"

enum {
    CACHE_BITS = 11
};

/* On aarch64 the upper bits of a return address may hold a signature. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

union packed_rule {
    struct mproof_cfi_rule rule;
    uint64_t word;
};

/*
 * `check` mixes the address, the rule and the objects' stamp. So a slot is only a miss if two
 * threads wrote it at once, or if a library has been closed since.
 */
static struct slot {
    _Atomic uint64_t rule, check;
} cache[1 << CACHE_BITS];

static inline uint64_t check_of(uintptr_t pc, uint64_t rule, uint64_t stamp)
{
    return (pc * MPROOF_HASH_FACTOR + stamp) ^ mproof_hash_add(0, rule);
}

__attribute__((cold, noinline)) static uint64_t refill(struct slot *slot, uintptr_t pc)
{
    uint64_t stamp = mproof_objects_stamp();
    struct mproof_loaded_object object;
    union packed_rule packed = {.word = 0};
    if (mproof_objects_find(pc, &object) && object.unwind_header)
        packed.rule = mproof_cfi_rule(object.unwind_header, pc);
    slot->rule = packed.word;
    slot->check = check_of(pc, packed.word, stamp);
    return packed.word;
}

static inline struct mproof_cfi_rule rule_at(uintptr_t pc)
{
    struct slot *slot = &cache[(pc ^ pc >> CACHE_BITS) % (1 << CACHE_BITS)];
    union packed_rule packed = {.word = slot->rule};
    if (slot->check != check_of(pc, packed.word, mproof_objects_version))
        packed.word = refill(slot, pc);
    return packed.rule;
}

struct walk {
    struct mproof_frame frame;
    const uintptr_t *fp_slot;
    struct mproof_stack stack;
    struct mproof_cached_unwind *cached;
};

/* NULL unless the address is that of a word in the frames not yet left. */
static const uintptr_t *stack_slot(const struct walk *walk, uintptr_t address)
{
    bool inside = address >= walk->frame.sp && address <= walk->stack.end - sizeof address &&
                  address % sizeof address == 0 &&
                  (!walk->stack.is_readable || walk->stack.is_readable(address));
    return inside ? (const uintptr_t *)address : NULL;
}

static uintptr_t rely_on(struct mproof_cached_unwind *cached, const uintptr_t *slot)
{
    if (cached->length == sizeof cached->words / sizeof *cached->words)
        cached->length = -1;
    if (cached->length >= 0) {
        cached->words[cached->length].slot = slot;
        cached->words[cached->length++].value = *slot;
    }
    return *slot;
}

/* 0 if it cannot be found. */
static uintptr_t find_cfa(struct walk *walk, struct mproof_cfi_rule rule)
{
    if (rule.base == MPROOF_CFA_UNKNOWN)
        return 0;
    if (rule.base == MPROOF_CFA_SP)
        return walk->frame.sp + rule.cfa_offset;
    uintptr_t address = rely_on(walk->cached, walk->fp_slot) + rule.cfa_offset;
    if (rule.base == MPROOF_CFA_FP)
        return address;
    const uintptr_t *slot = stack_slot(walk, address);
    return slot ? rely_on(walk->cached, slot) : 0;
}

static bool step(struct walk *walk)
{
    struct mproof_frame *frame = &walk->frame;
    struct mproof_cfi_rule rule = rule_at(frame->pc - !frame->interrupted);
    uintptr_t cfa = find_cfa(walk, rule);
    const uintptr_t *slot = NULL;
    if (rule.return_offset && cfa > frame->sp)
        slot = stack_slot(walk, cfa + rule.return_offset);
    else if (!rule.return_offset && cfa >= frame->sp && frame->interrupted)
        slot = &frame->link;
    if (!slot)
        return false;
    frame->pc = rely_on(walk->cached, slot) & ADDRESS_MASK;
    /* In an epilogue fp's slot lies below the stack pointer, and fp has been restored from it. */
    if ((rule.fp_offset || rule.fp_at_fp) &&
        (slot = stack_slot(walk, rule.fp_at_fp ? *walk->fp_slot : cfa + rule.fp_offset)))
        walk->fp_slot = slot;
    frame->sp = cfa;
    frame->interrupted = false;
    return frame->pc;
}

bool mproof_unwind_step(struct mproof_frame *frame, struct mproof_stack stack)
{
    struct walk walk = {*frame, &frame->fp, stack, &(struct mproof_cached_unwind){.length = -1}};
    bool found = step(&walk);
    walk.frame.fp = *walk.fp_slot;
    *frame = walk.frame;
    return found;
}

struct mproof_cfi_rule mproof_unwind_rule(struct mproof_frame frame)
{
    return rule_at(frame.pc - !frame.interrupted);
}

int mproof_unwind_and_cache(struct mproof_frame frame, const uintptr_t *fp_slot,
                            uintptr_t stack_end, uintptr_t *callers, int most,
                            struct mproof_cached_unwind *cached)
{
    struct walk walk = {frame, fp_slot, {stack_end, NULL}, cached};
    int count = 0;
    while (count < most && walk.frame.sp < stack_end && step(&walk))
        callers[count++] = walk.frame.pc;
    return count;
}
