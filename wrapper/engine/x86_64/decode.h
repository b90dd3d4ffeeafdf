/* What the engine needs to know about one x86-64 instruction. Zydis stays behind this header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wrapper/engine/instruction.h"
#include "wrapper/engine/work.h"

/* General registers, numbered as instructions encode them. */
enum reg {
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
    REG_COUNT,
    STACK_POINTER = RSP
};

enum {
    LONGEST_INSTRUCTION = 15,
    SYSCALL_BYTES = 2,
    RESTART_SIGNATURE = 0x53053053, /* that the kernel demands before an rseq's handler */
    CARRY_FLAG = 0x001,
    DIRECTION_FLAG = 0x400,
    STATUS_FLAGS = 0x8d5,
};

struct instruction {
    uintptr_t pc;
    uintptr_t target; /* of a direct branch, or of a RIP-relative operand */
    uint8_t length, flow, condition;
    uint16_t regs_used, regs_read, regs_written, regs_killed; /* bits; killed: wholly replaced */
    uint16_t flags_read, flags_killed;
    uint8_t masks_written;
    bool stores, is_atomic, zeroes, pauses, moves_constant;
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

/* How many addresses a watch notes for the instruction's operand in memory. */
static inline int mproof_watched_operands(const struct instruction *at)
{
    return at->access.kind == ACCESS_GATHER ? at->access.lanes
                                            : at->access.kind != ACCESS_STRING && at->access.bytes;
}

/* The register that it notes after those, for a push, a pop or a leave; else NO_REG. */
static inline int mproof_watched_stack(const struct instruction *at)
{
    if (at->flow != FLOW_NEXT || !(at->regs_written & 1 << RSP) ||
        at->work.bytes <= at->access.bytes)
        return NO_REG;
    return at->regs_read & at->regs_written & 1 << RBP ? RBP : RSP;
}
