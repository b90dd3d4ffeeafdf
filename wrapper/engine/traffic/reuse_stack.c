/* Depths in an LRU stack. */
#include "wrapper/engine/traffic/reuse_stack.h"

#include "common/hash.h"

enum {
    WORDS = STACK_STAMPS / 64
};

static uint16_t *bucket_of(struct reuse_stack *stack, uint32_t tag)
{
    /* The golden ratio would crowd these lines together, since it has chosen them. */
    return &stack->buckets[mproof_hash_word(tag) >> 17];
}

static void flip(struct reuse_stack *stack, uint32_t stamp, int change)
{
    stack->is_latest[stamp / 64] ^= UINT64_C(1) << stamp % 64;
    for (uint32_t node = stamp / 64 + 1; node <= WORDS; node += node & -node)
        stack->sums[node] += change;
}

static uint32_t lines_older_than(const struct reuse_stack *stack, uint32_t stamp)
{
    uint32_t count =
        __builtin_popcountll(stack->is_latest[stamp / 64] & ((UINT64_C(1) << stamp % 64) - 1));
    for (uint32_t node = stamp / 64; node; node &= node - 1)
        count += stack->sums[node];
    return count;
}

static bool is_latest(const struct reuse_stack *stack, uint32_t stamp)
{
    return stack->is_latest[stamp / 64] >> stamp % 64 & 1;
}

static void give_stamp(struct reuse_stack *stack, uint16_t slot, uint32_t stamp)
{
    stack->lines[slot].stamp = stamp;
    stack->slot_of_stamp[stamp] = slot;
}

/* The stamps have run out, so the lines get the lowest ones again, in the same order. */
static void renumber(struct reuse_stack *stack)
{
    uint32_t count = 0;
    for (uint32_t word = 0; word < WORDS; word++)
        for (uint64_t rest = stack->is_latest[word]; rest; rest &= rest - 1)
            give_stamp(stack, stack->slot_of_stamp[word * 64 + __builtin_ctzll(rest)], count++);
    for (uint32_t word = 0; word < WORDS; word++) {
        uint32_t end = 64 * (word + 1), start = 64 * (word & (word + 1)); /* of its node's range */
        stack->is_latest[word] = count >= end        ? UINT64_MAX
                                 : count > 64 * word ? (UINT64_C(1) << count % 64) - 1
                                                     : 0;
        stack->sums[word + 1] = count > start ? (count < end ? count : end) - start : 0;
    }
    stack->oldest_stamp = 0;
    stack->next_stamp = count;
}

static uint16_t evict(struct reuse_stack *stack)
{
    while (!is_latest(stack, stack->oldest_stamp))
        stack->oldest_stamp++;
    flip(stack, stack->oldest_stamp, -1);
    uint16_t slot = stack->slot_of_stamp[stack->oldest_stamp];
    uint16_t *link = bucket_of(stack, stack->lines[slot].tag);
    while (*link != slot)
        link = &stack->lines[*link].same_hash;
    *link = stack->lines[slot].same_hash;
    return slot;
}

struct stack_line *mproof_reuse_stack_touch(struct reuse_stack *stack, uint64_t line,
                                            uint32_t *depth)
{
    uint32_t tag = (uint32_t)line; /* lines that lie a multiple of 256 GiB apart count as one */
    uint16_t *bucket = bucket_of(stack, tag), slot = *bucket;
    while (slot && stack->lines[slot].tag != tag)
        slot = stack->lines[slot].same_hash;
    if (slot && stack->next_stamp - stack->lines[slot].stamp <= TOP_STAMPS) {
        *depth = 1;
        return &stack->lines[slot];
    }

    *depth = slot ? stack->held - lines_older_than(stack, stack->lines[slot].stamp) : 0;
    if (slot) {
        flip(stack, stack->lines[slot].stamp, -1);
    } else {
        slot = stack->held < stack->capacity ? ++stack->held : evict(stack);
        stack->lines[slot] = (struct stack_line){.tag = tag, .same_hash = *bucket};
        *bucket = slot;
    }
    if (stack->next_stamp == STACK_STAMPS)
        renumber(stack);
    flip(stack, stack->next_stamp, 1);
    give_stamp(stack, slot, stack->next_stamp++);
    return &stack->lines[slot];
}
