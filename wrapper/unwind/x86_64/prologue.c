/* Follows the stack pointer from a function's start to its first branch. */
#include "wrapper/unwind/prologue.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

#include "common/eh_frame.h"

enum {
    WORD_BYTES = 8,
    LONGEST_PROLOGUE = 48, /* instructions */
};

static const struct mproof_cfi_rule at_entry = {
    .base = MPROOF_CFA_SP, .cfa_offset = WORD_BYTES, .return_offset = -WORD_BYTES};

static bool is_as_at_entry(struct mproof_cfi_rule rule)
{
    return rule.base == at_entry.base && rule.cfa_offset == at_entry.cfa_offset;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

struct prologue {
    struct mproof_cfi_rule by_sp;   /* unknown once the stack has moved by a variable amount */
    struct mproof_cfi_rule by_copy; /* of the stack pointer, which serves from then on */
};

static void follow(struct prologue *prologue, ZydisMnemonic mnemonic, const ZydisDecodedOperand *to,
                   const ZydisDecodedOperand *from)
{
    struct mproof_cfi_rule *rule = &prologue->by_sp;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        rule->cfa_offset += WORD_BYTES;
        if (is_register(to, ZYDIS_REGISTER_RBP))
            rule->fp_offset = -rule->cfa_offset;
    } else if (is_register(to, ZYDIS_REGISTER_RSP) &&
               to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        if (mnemonic == ZYDIS_MNEMONIC_SUB && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            rule->cfa_offset += from->imm.value.s;
        else
            rule->base = MPROOF_CFA_UNKNOWN;
    } else if (mnemonic != ZYDIS_MNEMONIC_MOV) {
        return;
    } else if (is_register(from, ZYDIS_REGISTER_RSP)) {
        prologue->by_copy = *rule;
        prologue->by_copy.base = is_register(to, ZYDIS_REGISTER_RBX)   ? MPROOF_CFA_SPARE
                                 : is_register(to, ZYDIS_REGISTER_RBP) ? MPROOF_CFA_FP
                                                                       : MPROOF_CFA_UNKNOWN;
    } else if (is_register(from, ZYDIS_REGISTER_RBP) && !rule->fp_offset &&
               to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RSP) {
        rule->fp_offset = to->mem.disp.value - rule->cfa_offset;
    }
}

static bool leaves_prologue(const ZydisDecodedInstruction *decoded)
{
    return decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
}

/* Not inlined, so that only a walk that gets here needs the decoder's room on the stack. */
__attribute__((noinline)) static struct mproof_cfi_rule read_prologue(const uint8_t *unwind_header,
                                                                      uintptr_t pc)
{
    uintptr_t base = (uintptr_t)unwind_header;
    uintptr_t at =
        base + mproof_eh_frame_search(unwind_header, SIZE_MAX, (int64_t)(pc - base))->function;
    struct prologue prologue = {.by_sp = at_entry};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (int count = 0; count < LONGEST_PROLOGUE && prologue.by_sp.base == MPROOF_CFA_SP; count++) {
        ZydisDecodedInstruction decoded;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_FAILED(
                ZydisDecoderDecodeFull(&decoder, (const void *)at, pc - at, &decoded, operands)) ||
            leaves_prologue(&decoded))
            break;
        follow(&prologue, decoded.mnemonic, &operands[0], &operands[1]);
        at += decoded.length;
        /* A table that knows of one move is trusted: it rightly says that an epilogue undid them.
         */
        if (!is_as_at_entry(prologue.by_sp) && !is_as_at_entry(mproof_cfi_rule(unwind_header, at)))
            return at_entry;
    }
    return prologue.by_sp.base == MPROOF_CFA_SP ? prologue.by_sp : prologue.by_copy;
}

struct mproof_cfi_rule mproof_checked_cfi_rule(const uint8_t *unwind_header, uintptr_t pc)
{
    struct mproof_cfi_rule rule = mproof_cfi_rule(unwind_header, pc);
    if (!is_as_at_entry(rule))
        return rule;
    struct mproof_cfi_rule read = read_prologue(unwind_header, pc);
    return is_as_at_entry(read) ? rule : read;
}
