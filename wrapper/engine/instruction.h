/* What an instruction does to control and to memory, on any processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_REG = -1
};

enum flow {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_BRANCH,
    FLOW_COUNT_BRANCH, /* one that has no long form and no inverse */
    FLOW_JUMP_INDIRECT,
    FLOW_CALL_INDIRECT,
    FLOW_RETURN,
    FLOW_TRAP, /* what follows may not be code */
    FLOW_SYSCALL,
};

struct address {
    int32_t displacement;
    int8_t base, index; /* registers; a vector register's number in the index of a gather */
    uint8_t scale_shift;
    bool narrow; /* computed in 32 bits */
};

static inline uint16_t mproof_address_regs(struct address address)
{
    return (address.base == NO_REG ? 0 : 1 << address.base) |
           (address.index == NO_REG ? 0 : 1 << address.index);
}

enum access_kind {
    ACCESS_NONE, /* also those that stay in cache for sure: the stack top, globals, TLS */
    ACCESS_PLAIN,
    ACCESS_GATHER, /* or scatter */
    ACCESS_STRING, /* repeated */
};

struct access {
    struct address address;
    uint16_t bytes; /* of one element in a gather or a string */
    uint8_t kind;
    bool stores;
    uint8_t lanes, index_bytes; /* gathers */
    uint8_t strings;            /* strings: the registers that it walks, as bits */
};
