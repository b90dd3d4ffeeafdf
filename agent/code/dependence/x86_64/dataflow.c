/* Reduces what Zydis says about an instruction to the values that its results really depend on. */
#include "agent/code/dependence/dataflow.h"

#include <string.h>

#include "wrapper/engine/arch.h"
#include "wrapper/engine/x86_64/classify.h"

enum {
    FIRST_VECTOR = REG_COUNT,
    FIRST_MASK = FIRST_VECTOR + 32,
    CARRY = FIRST_MASK + 8,
    OTHER_FLAGS,
    NOWHERE = -1,
    WIDEST_OPERAND = 64,
};

/* Whether the mnemonic, with or without its v, begins with one of the words. */
static bool begins_with(const char *name, const char *words)
{
    name += *name == 'v';
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        /* A dot stands for the end of the name. */
        if (words[length - 1] == '.'
                ? strlen(name) == length - 1 && !strncmp(name, words, length - 1)
                : !strncmp(name, words, length))
            return true;
    }
    return false;
}

static enum operation operation_of(const char *name)
{
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists go on in the next line.
    static const char *const words[] = {
        [OPERATION_COPY] =
            "mov. movap movup movdq movsd. movss. movq. movd. movnt kmov lddqu push. "
            "pop. leave.",
        [OPERATION_WIDEN] = "movsx movzx cdqe. cwde.",
        [OPERATION_COMPARE] = "cmp. comis ucomis",
        [OPERATION_SELECT] = "cmov",
        [OPERATION_ADD_INTEGERS] = "add. sub. inc. dec. lea. paddb paddw paddd paddq psubb psubw "
                                   "psubd psubq",
        [OPERATION_ADD] = "addsd addss addp subs subp fmadd1 fmadd2 fnmadd",
        [OPERATION_MULTIPLY] = "muls mulp imul. pmull",
        [OPERATION_MINIMUM] = "min pmin",
        [OPERATION_MAXIMUM] = "max pmax",
        [OPERATION_AND] = "and. pand. pandd. pandq. andp",
        [OPERATION_OR] = "or. por orp",
        [OPERATION_XOR] = "xor pxor",
    };
    // NOLINTEND(bugprone-suspicious-missing-comma)
    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
        if (words[i] && begins_with(name, words[i]))
            return i;
    return OPERATION_OTHER;
}

/* The stack pointer is left out: it comes back to the same value in each iteration. */
static int location_of(ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 && whole != ZYDIS_REGISTER_RSP)
        return (int)(whole - ZYDIS_REGISTER_RAX);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return FIRST_VECTOR + (int)(whole - ZYDIS_REGISTER_ZMM0);
    if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
        return FIRST_MASK + (int)(reg - ZYDIS_REGISTER_K0);
    return NOWHERE;
}

static void add_input(struct dataflow *out, int location, enum role role)
{
    if (location == NOWHERE)
        return;
    if (out->input_count == MOST_INPUTS) {
        out->operation = OPERATION_OPAQUE;
        return;
    }
    out->inputs[out->input_count].location = location;
    out->inputs[out->input_count++].role = role;
}

/* `source` counts the values that it reads, from 0. */
static enum role role_of(const char *name, int source)
{
    if (begins_with(name, "fmadd fnmadd"))
        return source == (strstr(name, "231")   ? 0
                          : strstr(name, "132") ? 1
                                                : 2)
                   ? ROLE_TERM
                   : ROLE_OPERAND;
    return source && begins_with(name, "sub psub") ? ROLE_OPERAND : ROLE_TERM;
}

static void note_memory(const char *name, const ZydisDecodedOperand *operand, int *sources,
                        struct dataflow *out)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN) {
        add_input(out, location_of(memory->base), ROLE_TERM);
        add_input(out, location_of(memory->index), memory->scale > 1 ? ROLE_OPERAND : ROLE_TERM);
        out->constant = memory->disp.value;
        return;
    }
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
        if (out->flow != FLOW_NEXT)
            return;
        if (out->operation != OPERATION_COPY || out->words == out->lanes)
            out->operation = OPERATION_OPAQUE;
        out->is_in_frame = true;
        out->bytes = sizeof(uint64_t);
        out->stack_offset = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? -8 : 0;
    } else if (out->lanes) {
        add_input(out, location_of(memory->base), ROLE_ADDRESS);
        add_input(out, location_of(memory->index), ROLE_ADDRESS);
        out->is_in_frame = !memory->index && (memory->base == ZYDIS_REGISTER_RSP ||
                                              memory->base == ZYDIS_REGISTER_RBP);
        if (operand->size / 8 > WIDEST_OPERAND || memory->disp.value != (int32_t)memory->disp.value)
            out->operation = OPERATION_OPAQUE;
    } else { /* a prefetch, a nop or a repeated string instruction */
        return;
    }
    out->stores |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
        out->loads = true;
        out->memory_role = role_of(name, (*sources)++);
    }
}

/* Compilers name a register there only because the encoding needs one. */
static bool is_filler(const ZydisDecodedInstruction *decoded, const char *name, int index)
{
    if (begins_with(name, "gather pgather set"))
        return !index;
    int filler = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? 0
                 : decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? 2
                                                                        : 1;
    return index == filler &&
           begins_with(name, "cvtsi2s cvtusi2s cvtss2sd cvtsd2ss sqrts rsqrtss rcpss rounds "
                             "rndscales rcp14s rsqrt14s");
}

static void note_register(const ZydisDecodedInstruction *decoded, const char *name,
                          const ZydisDecodedOperand *operands, int index, int *sources,
                          struct dataflow *out)
{
    const ZydisDecodedOperand *operand = &operands[index];
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    int location = location_of(operand->reg.value);
    if (class == ZYDIS_REGCLASS_X87 || class == ZYDIS_REGCLASS_MMX || class == ZYDIS_REGCLASS_TMM)
        out->operation = OPERATION_OPAQUE;
    if (location == NOWHERE)
        return;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK) {
        if (location != FIRST_MASK)
            add_input(out, location, ROLE_OPERAND);
        return;
    }
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool keeps_part = operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE ||
                      (writes && (class == ZYDIS_REGCLASS_GPR8 || class == ZYDIS_REGCLASS_GPR16)) ||
                      (writes && begins_with(name, "movlp movhp movlh movhl pinsr insertps") &&
                       decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY);
    /* A scalar move between registers merges, but its other lanes are known only in packed code. */
    keeps_part |= writes && begins_with(name, "movsd. movss.") &&
                  decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
                  operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    out->outputs |= (uint64_t)writes << location;
    if (is_filler(decoded, name, index) || decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE)
        return;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        add_input(out, location, role_of(name, (*sources)++));
    else if (keeps_part)
        add_input(out, location, ROLE_TERM);
}

/* As in xor eax, eax. */
static void forget_idle_inputs(const char *name, struct dataflow *out)
{
    bool are_same = out->input_count >= 2 && !out->loads;
    for (int i = 1; i < out->input_count; i++)
        are_same &= out->inputs[i].location == out->inputs[0].location;
    if (are_same && (begins_with(name, "xor pxor kxor kxnor sub. sbb. psub pcmpeq") ||
                     (begins_with(name, "pternlog") && (uint8_t)out->constant == UINT8_MAX))) {
        out->input_count = 0;
        out->operation = OPERATION_OTHER;
    }
}

static void note_flags(const ZydisAccessedFlags *flags, struct dataflow *out)
{
    uint32_t written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    const uint32_t bits[] = {CARRY_FLAG, STATUS_FLAGS & ~CARRY_FLAG};
    for (int i = 0; i < 2; i++) {
        if (flags->tested & bits[i])
            add_input(out, CARRY + i, ROLE_OPERAND);
        out->outputs |= (uint64_t)((written & bits[i]) != 0) << (CARRY + i);
    }
}

bool mproof_dataflow_decode(const void *bytes, size_t available, uint64_t pc, struct dataflow *out)
{
    struct instruction at;
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!mproof_decode(bytes, available, pc, &at) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, available, &decoded, operands)))
        return false;

    const char *name = ZydisMnemonicGetString(decoded.mnemonic);
    struct arithmetic arithmetic = mproof_classify_mnemonic(decoded.mnemonic);
    *out = (struct dataflow){
        .length = at.length,
        .flow = at.flow,
        .operation = operation_of(name),
        .bytes = at.access.bytes,
        .lanes = mproof_watched_operands(&at),
        .words = mproof_watched_operands(&at) + (mproof_watched_stack(&at) != NO_REG),
        .element_bytes = arithmetic.flops_per_lane ? arithmetic.element_bits / 8 : 0,
        .constant = decoded.raw.imm[0].value.s,
        .global = at.rip_relative ? at.target : 0,
    };
    if (decoded.meta.category == ZYDIS_CATEGORY_NOP ||
        decoded.meta.category == ZYDIS_CATEGORY_WIDENOP)
        return true;
    for (int i = 0, sources = 0; i < decoded.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            note_register(&decoded, name, operands, i, &sources, out);
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_memory(name, &operands[i], &sources, out);
    }
    forget_idle_inputs(name, out);
    out->joins_vectors = begins_with(name, "shuf perm align palignr unpck punpck") &&
                         out->input_count > 1 && out->inputs[0].location != out->inputs[1].location;
    if (decoded.cpu_flags)
        note_flags(decoded.cpu_flags, out);
    if (decoded.meta.category == ZYDIS_CATEGORY_STRINGOP ||
        decoded.meta.category == ZYDIS_CATEGORY_X87_ALU ||
        decoded.mnemonic == ZYDIS_MNEMONIC_RDRAND ||
        (out->lanes && out->words > out->lanes && !out->stack_offset))
        out->operation = OPERATION_OPAQUE;
    /* An integer product with a constant scales its input, and is no step of a reduction. */
    if (decoded.mnemonic == ZYDIS_MNEMONIC_IMUL && decoded.operand_count_visible != 2)
        out->operation = OPERATION_OTHER;
    return true;
}
