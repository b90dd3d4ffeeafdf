/* What the engine needs to know about one x86-64 instruction. Zydis stays behind this header. */
#ifndef MPROOF_DECODE_H
#define MPROOF_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wrapper/engine/work.h"

/* General registers, numbered as instructions encode them. */
enum reg {
    NO_REG = -1,
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    REG_COUNT
};

enum {
    LONGEST_INSTRUCTION = 15,
    CARRY_FLAG = 0x001,
    DIRECTION_FLAG = 0x400,
    STATUS_FLAGS = 0x8d5,
};

enum flow {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_BRANCH,
    FLOW_COUNT_BRANCH, /* loop and jrcxz, which have no long form and no inverse */
    FLOW_JUMP_INDIRECT,
    FLOW_CALL_INDIRECT,
    FLOW_RETURN,
    FLOW_TRAP, /* what follows may not be code */
    FLOW_SYSCALL,
};

struct address {
    int32_t displacement;
    int8_t base, index; /* enum reg; a vector register's number in the index of a gather */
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
    uint8_t strings;            /* strings: which of RSI and RDI it walks, as bits */
};

struct instruction {
    uintptr_t pc;
    uintptr_t target; /* of a direct branch, or of a RIP-relative operand */
    uint8_t length, flow, condition;
    uint16_t regs_used, regs_read, regs_written, regs_killed; /* bits; killed: wholly replaced */
    uint16_t flags_read, flags_killed;
    uint8_t masks_written;
    bool stores, pauses, moves_constant;
    bool multiplies_tiles; /* in floating point; their shape is set at run time, so it counts 0 */

    bool rip_relative, is_lea64, high_base;
    uint8_t modrm_offset;
    int8_t reg_operand;  /* of a 64-bit lea, or of an indirect branch through a register */
    uint8_t segment;     /* the fs or gs prefix of an indirect branch, or 0 */
    uint16_t pops_bytes; /* by a return, beyond its address */
    struct access access;

    struct work work;
    uint8_t trait;       /* enum trait */
    uint8_t mask, lanes; /* of floating-point work under a mask register; else 0 */
};

/* False for what the engine cannot copy. `bytes` stands for the code at `pc`. */
bool mproof_decode(const void *bytes, size_t available, uintptr_t pc, struct instruction *out);

#endif
