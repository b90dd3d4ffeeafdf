/*
 * An LRU stack of sampled lines that tells each access its depth, in time that grows with the
 * logarithm of the size. Each use gets the next of a range of stamps, and a line's depth is the
 * number of stamps since its own that are still some line's latest.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_STACK_LINES = 65535,
    STACK_STAMPS = 1 << 17,
    TOP_STAMPS = 12, /* a line that was used so lately is not worth moving */
};

struct stack_line {
    uint32_t tag, stamp;
    uint32_t window;    /* in which it was last used */
    uint16_t same_hash; /* 0 stands for no line */
    /* These two are for the stack's user. */
    int8_t bin_since_store;
    bool is_censored;
};

/* All zeros is an empty stack, which needs a capacity. */
struct reuse_stack {
    uint32_t capacity, held;
    uint32_t next_stamp, oldest_stamp;
    uint16_t sums[STACK_STAMPS / 64 + 1]; /* a Fenwick tree over the words of `is_latest` */
    uint64_t is_latest[STACK_STAMPS / 64];
    uint16_t buckets[1 << 15];
    uint16_t slot_of_stamp[STACK_STAMPS];
    struct stack_line lines[MOST_STACK_LINES + 1];
};

/*
 * Moves the line to the top. `depth` is 1 for one that was at or near the top already, and 0 for
 * one that is new, which may push out the deepest.
 */
struct stack_line *mproof_reuse_stack_touch(struct reuse_stack *stack, uint64_t line,
                                            uint32_t *depth);
