/*
 * The few instructions that the engine adds to the application's. Zydis's encoder would take ten
 * times as long as the rest of a translation, and may not choose encodings that get patched.
 */
#pragma once

#include "wrapper/engine/thread.h"

/* Opcodes that take a ModRM byte. WIDE selects 64-bit operands. */
enum {
    WIDE = 0x10000,
    OP_ADD_TO = 0x01,
    OP_CMP = 0x3b,
    OP_MOVSXD = 0x63,
    OP_IMUL_IMM32 = 0x69,
    OP_ALU_IMM8 = 0x80,
    OP_ALU_IMM32 = 0x81,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_POP = 0x8f,
    OP_SHIFT_IMM8 = 0xc1,
    OP_STORE_IMM32 = 0xc7,
    OP_UNARY = 0xf7,
    OP_GROUP = 0xff,
    OP_MOVZX16 = 0x0fb7,
    OP_POPCNT = 0x0fb8, /* after an f3 prefix */
};

/* What stands in place of a register with some of them. */
enum {
    GROUP_DEC = 1,
    UNARY_NOT = 2,
    ALU_AND = 4,
    GROUP_JMP = 4,
    SHIFT_RIGHT = 5,
    GROUP_PUSH = 6,
    ALU_CMP = 7,
};

enum {
    IF_BELOW = 2,
    IF_ZERO = 4,
    IF_NOT_ZERO = 5,
    ALWAYS = -1,
    JUMP_BYTES = 5,
    OP_JRCXZ = 0xe3,
    OP_JMP_SHORT = 0xeb,
};

struct emitter {
    struct thread *thread;
    uint8_t *at;
    uint16_t idle_regs,
        lent_regs; /* that the fragment does not use, and that were spilled of late */
};

/* Goes on at the end of the thread's code; mproof_emit_end keeps what was emitted. */
struct emitter mproof_emit_begin(struct thread *thread);
void mproof_emit_end(const struct emitter *out);

void mproof_emit_bytes(struct emitter *out, const void *bytes, size_t count);
#define EMIT(out, ...) \
    mproof_emit_bytes(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
void mproof_emit_32(struct emitter *out, uint32_t value);
void mproof_emit_nops(struct emitter *out, size_t bytes);

/* An operation between a register and: a register, an address, or memory within reach. */
void mproof_emit_reg(struct emitter *out, int opcode, int reg, int other);
void mproof_emit_address(struct emitter *out, int opcode, int reg, struct address address);
void mproof_emit_near(struct emitter *out, int opcode, int reg, const volatile void *memory,
                      int immediate_bytes);

static inline struct address mproof_based(int base, int32_t displacement)
{
    return (struct address){.displacement = displacement, .base = (int8_t)base, .index = NO_REG};
}

void mproof_emit_constant(struct emitter *out, int reg, uint64_t value);
void mproof_emit_spill(struct emitter *out, int slot, int reg);
void mproof_emit_unspill(struct emitter *out, int slot, int reg);

/* These return the displacement, for mproof_patch_jump and mproof_patch_short. */
uint8_t *mproof_emit_jump(struct emitter *out, int condition, const void *target);
uint8_t *mproof_emit_short(struct emitter *out, uint8_t opcode);
void mproof_patch_jump(uint8_t *displacement, const void *target);
void mproof_patch_short(uint8_t *displacement, const uint8_t *target);

void mproof_emit_call_engine(struct emitter *out, int32_t reason);

/* A register to work in, and leave to change the flags. */
struct loan {
    int8_t reg;
    bool spilled, saves_flags;
};

/* Picks from `usable`, by choice one that is not `live`. */
struct loan mproof_emit_borrow(struct emitter *out, uint16_t usable, uint16_t live,
                               bool saves_flags);
void mproof_emit_give_back(struct emitter *out, struct loan loan);

/* Saving the flags takes rax for a moment, so the register must be set after or without it. */
#define LENDABLE_REGS (0xffff & ~(1 << RSP | 1 << RAX))
