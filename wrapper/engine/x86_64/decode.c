/* Reduces what Zydis says about an instruction to a struct instruction. */
#include "wrapper/engine/arch.h"

#include <string.h>

#include "wrapper/engine/x86_64/classify.h"

_Static_assert(ZYDIS_REGISTER_R15 + 1 == ZYDIS_REGISTER_ST0,
               "the engine saves 16 general registers, so it needs a Zydis that refuses APX");

static int general_register(ZydisRegister reg)
{
    if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15)
        return (int)(reg - ZYDIS_REGISTER_RAX);
    if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_R15D)
        return general_register(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg));
    return NO_REG;
}

static uint16_t register_bit(ZydisRegister reg)
{
    int number = general_register(reg);
    return number == NO_REG ? 0 : 1 << number;
}

static bool keeps_destination_sometimes(const ZydisDecodedInstruction *decoded)
{
    /* Without BMI, processors run the second pair as the first. */
    return decoded->mnemonic == ZYDIS_MNEMONIC_BSF || decoded->mnemonic == ZYDIS_MNEMONIC_BSR ||
           decoded->mnemonic == ZYDIS_MNEMONIC_TZCNT || decoded->mnemonic == ZYDIS_MNEMONIC_LZCNT ||
           decoded->meta.category == ZYDIS_CATEGORY_CET ||
           decoded->meta.category == ZYDIS_CATEGORY_SYSTEM;
}

static void note_register(const ZydisDecodedInstruction *decoded,
                          const ZydisDecodedOperand *operand, struct instruction *out)
{
    uint16_t bit = register_bit(operand->reg.value);
    out->regs_used |= bit;
    if (operand->reg.value >= ZYDIS_REGISTER_K0 && operand->reg.value <= ZYDIS_REGISTER_K7 &&
        operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        out->masks_written |= 1 << (operand->reg.value - ZYDIS_REGISTER_K0);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        out->regs_read |= bit;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        out->regs_written |= bit;
    if (operand->actions == ZYDIS_OPERAND_ACTION_WRITE && operand->size >= 32 &&
        !keeps_destination_sometimes(decoded))
        out->regs_killed |= bit;
}

static bool moves_data(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
        return false;
    default:
        return decoded->mnemonic != ZYDIS_MNEMONIC_CLFLUSH &&
               (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
                (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB &&
                 decoded->meta.isa_set != ZYDIS_ISA_SET_AVX512PF_512));
    }
}

static bool is_non_temporal(const ZydisDecodedInstruction *decoded)
{
    return strstr(ZydisMnemonicGetString(decoded->mnemonic), "movnt") != NULL;
}

static void note_gather(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                        struct instruction *out)
{
    struct access *access = &out->access;
    access->kind = ACCESS_GATHER;
    access->address.index = ZydisRegisterGetId(operand->mem.index);
    access->index_bytes = decoded->opcode & 1 ? 8 : 4;
    int widest = access->bytes > access->index_bytes ? access->bytes : access->index_bytes;
    access->lanes = decoded->avx.vector_length / 8 / widest;
    out->work.bytes = access->lanes * access->bytes;
    out->trait = TRAIT_GATHER;
}

static void note_memory(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                        struct instruction *out)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    uint16_t address_regs = register_bit(memory->base) | register_bit(memory->index);
    out->regs_used |= address_regs;
    out->regs_read |= address_regs;
    if (memory->base == ZYDIS_REGISTER_RIP) {
        out->rip_relative = true;
        out->target = out->pc + out->length + memory->disp.value;
    }
    if (!moves_data(decoded, operand))
        return;

    bool loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    bool stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    /* A masked store keeps the other lanes without loading them. */
    if (stores && decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        loads = false;
    uint16_t bytes = operand->size / 8;
    struct access *access = &out->access;
    out->stores |= stores;
    bool is_string = decoded->meta.category == ZYDIS_CATEGORY_STRINGOP;
    /* Zydis 4 does not say that cmps and scas move their pointers on. */
    out->regs_written |= is_string ? address_regs : 0;
    if (is_string && decoded->attributes &
                         (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
        access->kind = ACCESS_STRING;
        access->bytes = bytes;
        access->stores |= stores;
        access->strings |= address_regs;
        return;
    }

    out->work.bytes += (loads + stores) * bytes;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return;
    access->address = (struct address){
        .displacement = (int32_t)memory->disp.value,
        .base = (int8_t)general_register(memory->base),
        .index = (int8_t)general_register(memory->index),
        .scale_shift = memory->scale ? __builtin_ctz(memory->scale) : 0,
        .narrow = decoded->address_width == 32,
    };
    access->bytes = bytes;
    access->stores = stores;
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        out->segment = memory->segment == ZYDIS_REGISTER_FS ? 0x64 : 0x65;
    if (memory->type == ZYDIS_MEMOP_TYPE_VSIB)
        note_gather(decoded, operand, out);
    else if (stores && is_non_temporal(decoded))
        out->work.streamed_bytes = bytes;
    else if (!out->segment && address_regs & ~(1 << RSP))
        access->kind = ACCESS_PLAIN;
}

static void note_flags(const ZydisDecodedInstruction *decoded, struct instruction *out)
{
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    if (!flags)
        return;
    out->flags_read = flags->tested & STATUS_FLAGS;
    /* A count of zero leaves the flags alone. */
    ZydisInstructionCategory category = decoded->meta.category;
    bool counted = category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE;
    if ((counted && !(decoded->raw.imm[0].value.u & 31)) || out->access.kind == ACCESS_STRING)
        return;
    /* The kernel gives the flags back. */
    if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT)
        return;
    out->flags_killed = (flags->modified | flags->set_0 | flags->set_1) & STATUS_FLAGS;
    /* Logic leaves the auxiliary carry undefined in the manual and clears it in silicon. */
    if (category == ZYDIS_CATEGORY_LOGICAL)
        out->flags_killed |= flags->undefined & ZYDIS_CPUFLAG_AF;
}

static bool note_flow(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *first,
                      struct instruction *out)
{
    bool direct = decoded->raw.imm[0].is_relative;
    if (direct)
        out->target = out->pc + out->length + decoded->raw.imm[0].value.s;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        out->flow = (decoded->opcode & 0xf0) == 0xe0 ? FLOW_COUNT_BRANCH : FLOW_BRANCH;
        out->condition = decoded->opcode & 0xf;
        return direct && decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN;
    case ZYDIS_CATEGORY_UNCOND_BR:
        out->flow = direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
        break;
    case ZYDIS_CATEGORY_CALL:
        out->flow = direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
        break;
    case ZYDIS_CATEGORY_RET:
        out->flow = FLOW_RETURN;
        out->pops_bytes = decoded->raw.imm[0].value.u;
        return decoded->mnemonic == ZYDIS_MNEMONIC_RET &&
               decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
    case ZYDIS_CATEGORY_SYSCALL:
        out->flow = FLOW_SYSCALL;
        return decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    default:
        if (decoded->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
            decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
            out->flow = FLOW_TRAP;
        return !direct;
    }
    if (first->type == ZYDIS_OPERAND_TYPE_REGISTER)
        out->reg_operand = (int8_t)general_register(first->reg.value);
    return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
           decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
}

/* Whether the prefix would make a base register in the ModRM byte one of r8 to r15. */
static bool has_high_base(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return !decoded->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !decoded->raw.xop.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !decoded->raw.evex.B;
    default:
        return decoded->attributes & ZYDIS_ATTRIB_HAS_REX && decoded->raw.rex.B;
    }
}

/* Zydis 4 takes a 32-bit address without a base for one from r13d, if the prefix could name that.
 */
static bool is_uncopyable(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *memory)
{
    return memory->mem.base == ZYDIS_REGISTER_EIP ||
           (memory->mem.base == ZYDIS_REGISTER_R13D && !decoded->raw.modrm.mod);
}

bool mproof_decode(const void *bytes, size_t available, uintptr_t pc, struct instruction *out)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, available, &decoded)))
        return false;

    *out = (struct instruction){
        .pc = pc, .length = decoded.length, .reg_operand = NO_REG, .work.instructions = 1};
    operands[0].type = ZYDIS_OPERAND_TYPE_UNUSED;
    operands[0].reg.value = ZYDIS_REGISTER_NONE;
    if (decoded.operand_count)
        ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands, decoded.operand_count);
    for (int i = 0; i < decoded.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            note_register(&decoded, &operands[i], out);
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 is_uncopyable(&decoded, &operands[i]))
            return false;
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_memory(&decoded, &operands[i], out);
    }
    out->regs_killed &= ~out->regs_read;
    if (out->rip_relative) {
        out->modrm_offset = decoded.raw.modrm.offset;
        out->high_base = has_high_base(&decoded);
        out->is_lea64 = decoded.mnemonic == ZYDIS_MNEMONIC_LEA && decoded.operand_width == 64;
        if (out->is_lea64)
            out->reg_operand = (int8_t)general_register(operands[0].reg.value);
    }
    out->pauses = decoded.mnemonic == ZYDIS_MNEMONIC_PAUSE;
    out->is_atomic =
        decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        (decoded.mnemonic == ZYDIS_MNEMONIC_XCHG && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);
    out->zeroes = decoded.mnemonic == ZYDIS_MNEMONIC_XOR &&
                  operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  operands[0].reg.value == operands[1].reg.value;
    out->moves_constant = decoded.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.raw.imm[0].size;
    note_flags(&decoded, out);
    mproof_classify(&decoded, out);
    return note_flow(&decoded, &operands[0], out);
}
