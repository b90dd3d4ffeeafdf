/* Encodes instructions. */
#include "wrapper/engine/x86_64/emit.h"

typedef uint32_t unaligned32 __attribute__((aligned(1), may_alias));

struct emitter mproof_emit_begin(struct thread *thread)
{
    return (struct emitter){.thread = thread,
                            .at = (uint8_t *)thread->code.start + thread->code.used};
}

void mproof_emit_end(const struct emitter *out)
{
    out->thread->code.used = (char *)out->at - out->thread->code.start;
}

void mproof_emit_bytes(struct emitter *out, const void *bytes, size_t count)
{
    uint8_t *to = out->at;
    for (size_t i = 0; i < count; i++)
        to[i] = ((const uint8_t *)bytes)[i];
    out->at += count;
}

void mproof_emit_32(struct emitter *out, uint32_t value)
{
    *(unaligned32 *)out->at = value;
    out->at += sizeof(value);
}

void mproof_emit_nops(struct emitter *out, size_t bytes)
{
    static const uint8_t nops[8][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
    };
    for (size_t length; (length = MPROOF_MIN(bytes, 8)); bytes -= length)
        mproof_emit_bytes(out, nops[length - 1], length);
}

static void emit_opcode(struct emitter *out, int opcode, int reg, int index, int base, int modrm)
{
    int rex = (opcode & WIDE ? 8 : 0) | (reg >= R8) << 2 | (index >= R8) << 1 | (base >= R8);
    if (rex)
        *out->at++ = 0x40 | rex;
    if (opcode & 0xff00)
        *out->at++ = opcode >> 8;
    *out->at++ = opcode;
    *out->at++ = modrm | (reg & 7) << 3;
}

void mproof_emit_reg(struct emitter *out, int opcode, int reg, int other)
{
    emit_opcode(out, opcode, reg, NO_REG, other, 0xc0 | (other & 7));
}

void mproof_emit_address(struct emitter *out, int opcode, int reg, struct address address)
{
    bool has_base = address.base != NO_REG;
    bool is_short = has_base && address.displacement == (int8_t)address.displacement;
    bool needs_sib = !has_base || address.index != NO_REG || (address.base & 7) == RSP;
    int mode = !has_base ? 0 : is_short ? 0x40 : 0x80;
    if (address.narrow)
        *out->at++ = 0x67;
    emit_opcode(out, opcode, reg, address.index, address.base,
                mode | (needs_sib ? RSP : address.base & 7));
    if (needs_sib)
        *out->at++ = address.scale_shift << 6 |
                     (address.index == NO_REG ? RSP : address.index & 7) << 3 |
                     (has_base ? address.base & 7 : RBP);
    if (is_short)
        *out->at++ = address.displacement;
    else
        mproof_emit_32(out, address.displacement);
}

void mproof_emit_near(struct emitter *out, int opcode, int reg, const volatile void *memory,
                      int immediate_bytes)
{
    emit_opcode(out, opcode, reg, NO_REG, NO_REG, RBP);
    mproof_emit_32(out, (uintptr_t)memory - (uintptr_t)(out->at + 4 + immediate_bytes));
}

void mproof_emit_constant(struct emitter *out, int reg, uint64_t value)
{
    bool wide = value >> 32;
    if (wide || reg >= R8)
        *out->at++ = 0x40 | (wide ? 8 : 0) | (reg >= R8);
    *out->at++ = 0xb8 | (reg & 7);
    mproof_emit_32(out, value);
    if (wide)
        mproof_emit_32(out, value >> 32);
}

void mproof_emit_spill(struct emitter *out, int slot, int reg)
{
    mproof_emit_near(out, WIDE | OP_STORE, reg, &out->thread->spills[slot], 0);
}

void mproof_emit_unspill(struct emitter *out, int slot, int reg)
{
    mproof_emit_near(out, WIDE | OP_LOAD, reg, &out->thread->spills[slot], 0);
}

uint8_t *mproof_emit_jump(struct emitter *out, int condition, const void *target)
{
    if (condition == ALWAYS)
        EMIT(out, 0xe9);
    else
        EMIT(out, 0x0f, 0x80 | condition);
    uint8_t *displacement = out->at;
    out->at += 4;
    mproof_patch_jump(displacement, target ? target : out->at);
    return displacement;
}

uint8_t *mproof_emit_short(struct emitter *out, uint8_t opcode)
{
    EMIT(out, opcode, 0);
    return out->at - 1;
}

void mproof_patch_jump(uint8_t *displacement, const void *target)
{
    *(volatile unaligned32 *)displacement = (uintptr_t)target - (uintptr_t)(displacement + 4);
}

void mproof_patch_short(uint8_t *displacement, const uint8_t *target)
{
    *displacement = target - (displacement + 1);
}

void mproof_emit_call_engine(struct emitter *out, int32_t reason)
{
    mproof_emit_near(out, OP_STORE_IMM32, 0, &out->thread->reason, 4);
    mproof_emit_32(out, reason);
    mproof_emit_jump(out, ALWAYS, out->thread->stubs.enter);
}

/* A spill delays its register by several cycles, so spills take turns, among the idle by choice. */
static int register_to_spill(struct emitter *out, uint16_t usable)
{
    uint16_t choices = usable & out->idle_regs ? usable & out->idle_regs : usable;
    if (!(choices & ~out->lent_regs))
        out->lent_regs = 0;
    int reg = __builtin_ctz(choices & ~out->lent_regs);
    out->lent_regs |= 1 << reg;
    return reg;
}

struct loan mproof_emit_borrow(struct emitter *out, uint16_t usable, uint16_t live,
                               bool saves_flags)
{
    uint16_t dead = usable & ~live;
    struct loan loan = {(int8_t)(dead ? __builtin_ctz(dead) : register_to_spill(out, usable)),
                        !dead, saves_flags};
    if (loan.spilled)
        mproof_emit_spill(out, 0, loan.reg);
    if (saves_flags) {
        mproof_emit_reg(out, WIDE | OP_LOAD, loan.reg, RAX);
        EMIT(out, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto al */
        mproof_emit_spill(out, 1, RAX);
        mproof_emit_reg(out, WIDE | OP_LOAD, RAX, loan.reg);
    }
    return loan;
}

void mproof_emit_give_back(struct emitter *out, struct loan loan)
{
    if (loan.saves_flags) {
        mproof_emit_reg(out, WIDE | OP_LOAD, loan.reg, RAX);
        mproof_emit_unspill(out, 1, RAX);
        EMIT(out, 0x04, 0x7f, 0x9e); /* add al, 127; sahf */
        mproof_emit_reg(out, WIDE | OP_LOAD, RAX, loan.reg);
    }
    if (loan.spilled)
        mproof_emit_unspill(out, 0, loan.reg);
}
