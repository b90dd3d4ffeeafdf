/*
 * What the decoder says of random instructions, against what this processor does with them. The
 * engine works in the registers and flags that an instruction is said not to read, or to replace.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <Zydis/Zydis.h>
#include <cmocka.h>

#include "wrapper/engine/arch.h"

enum {
    PAGE = 4096,
    MEMORY_BYTES = 1024,
    OPERAND_AT = 256,
    VECTOR_BYTES = 2688,
    ENCODINGS = 400000,
};

/* Offsets in what xsave stores. */
enum {
    X87_CONTROL = 0,
    X87_LAST = 6,
    SSE_CONTROL = 24,
    XMM = 160,
    HEADER = 512,
    UPPER_HALVES = 576
};

struct state {
    uint64_t regs[REG_COUNT], flags;
    _Alignas(64) uint8_t vectors[VECTOR_BYTES];
    uint8_t memory[MEMORY_BYTES];
};

/* Loads the state, calls the code, and stores the state again. */
void run_on_processor(struct state *state, const void *code);
__asm__(".macro each_register action\n"
        ".set number, 0\n"
        ".irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        ".if number != 4 && number != 7\n \\action \\name\n .endif\n"
        ".set number, number + 1\n .endr\n .endm\n"
        ".macro load name\n mov 8 * number(%rdi), %\\name\n .endm\n"
        ".macro store name\n mov %\\name, 8 * number(%rdi)\n .endm\n"
        ".text\n run_on_processor:\n"
        ".irp name, rbx, rbp, r12, r13, r14, r15, rdi, rsi\n push %\\name\n .endr\n"
        "mov $0xe7, %eax; xor %edx, %edx; xrstor 192(%rdi); push 128(%rdi); popf\n"
        "each_register load\n mov 56(%rdi), %rdi; call *(%rsp); xchg %rdi, 8(%rsp)\n"
        "each_register store\n pushf; pop 128(%rdi); cld; pop %rax; pop 56(%rdi)\n"
        "mov $0xe7, %eax; xor %edx, %edx; xsave 192(%rdi); fninit\n"
        ".irp name, r15, r14, r13, r12, rbp, rbx\n pop %\\name\n .endr\n ret\n");

static uint8_t *code, *memory;
static sigjmp_buf after_fault;
static uint64_t seed;

static uint64_t random_bits(void)
{
    seed = seed * UINT64_C(6364136223846793005) + 1;
    return (seed ^ seed >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32 | (seed & UINT64_MAX << 32);
}

static unsigned below(unsigned limit)
{
    return (uint32_t)random_bits() % limit;
}

static void fill(void *bytes, size_t count)
{
    for (size_t at = 0; at < count; at += 8)
        memcpy((char *)bytes + at, &(uint64_t){random_bits()}, count - at < 8 ? count - at : 8);
}

/* Random bytes behind a legacy, VEX or EVEX beginning, with the reserved bits mostly right. */
static void invent(uint8_t *at)
{
    fill(at, LONGEST_INSTRUCTION);
    uint8_t no_operand = below(2) ? 0x78 : 0;
    unsigned kind = below(4);
    if (kind == 0) {
        *at++ = 0xc4;
        at[0] = (at[0] & 0xe0) | (1 + below(3));
        at[1] |= no_operand;
    } else if (kind == 1) {
        *at++ = 0x62;
        at[0] = (at[0] & 0xf0) | (1 + below(3));
        at[1] |= no_operand | 4;
        at[2] = (at[2] & (below(4) ? 0x67 : 0xff)) | 8;
    } else {
        if (below(2))
            *at++ = "\x66\xf2\xf3\x67"[below(4)];
        if (below(2))
            *at++ = 0x40 | below(16);
        if (kind == 2)
            *at++ = 0x0f;
        if (kind == 2 && !below(3))
            *at = below(2) ? 0x38 : 0x3a;
    }
}

/*
 * These change the process for good, wait, give another answer each time, or reach far from their
 * operand. Processors disagree on `pause` with a REX prefix, which no assembler makes.
 */
static bool is_unfit(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *first)
{
    static const char names[] = " cpuid rdtsc rdtscp rdrand rdseed rdpid rdpmc rdpru wrfsbase "
                                "wrgsbase wrpkru ldmxcsr vldmxcsr fxrstor fxrstor64 lfs lgs lss "
                                "monitor monitorx mwait mwaitx vmcall vmmcall vmfunc vmgexit "
                                "sgdt sidt sldt smsw str pause bt btc btr bts ";
    char word[32];
    snprintf(word, sizeof(word), " %s ", ZydisMnemonicGetString(decoded->mnemonic));
    ZydisInstructionCategory category = decoded->meta.category;
    return strstr(names, word) || decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
           category == ZYDIS_CATEGORY_XSAVE || category == ZYDIS_CATEGORY_XSAVEOPT ||
           category == ZYDIS_CATEGORY_WAITPKG || category == ZYDIS_CATEGORY_IO ||
           category == ZYDIS_CATEGORY_IOSTRINGOP || category == ZYDIS_CATEGORY_VTX ||
           (decoded->operand_count && first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            ZydisRegisterGetClass(first->reg.value) == ZYDIS_REGCLASS_SEGMENT);
}

static void on_fault(int number)
{
    siglongjmp(after_fault, number);
}

static bool runs(struct state *state)
{
    if (sigsetjmp(after_fault, 0))
        return false;
    memcpy(memory, state->memory, MEMORY_BYTES);
    run_on_processor(state, code);
    memcpy(state->memory, memory, MEMORY_BYTES);
    /* Which parts count as in use, and the x87's last instruction, can change on preemption. */
    state->vectors[HEADER] = 0;
    memset(state->vectors + X87_LAST, 0, SSE_CONTROL - X87_LAST);
    return true;
}

/* Zeros and small numbers are the corner cases of shifts, searches and exchanges. */
static void invent_state(const struct instruction *at, struct state *state)
{
    static uint64_t components;
    if (!components)
        __asm__("xgetbv" : "=a"(components) : "c"(0) : "rdx");
    memset(state, 0, sizeof(*state));
    memcpy(state->vectors + X87_CONTROL, &(uint16_t){0x37f}, 2);
    memcpy(state->vectors + SSE_CONTROL, &(uint32_t){0x1f80}, 4);
    state->vectors[HEADER] = components & 0xe7;
    if (at->access.kind != ACCESS_GATHER && below(4)) {
        fill(state->vectors + XMM, 256);
        fill(state->vectors + UPPER_HALVES, VECTOR_BYTES - UPPER_HALVES);
        fill(state->memory, MEMORY_BYTES);
    }
    state->flags = random_bits() & STATUS_FLAGS;
    for (int reg = 0; reg < REG_COUNT; reg++)
        state->regs[reg] = below(2) ? random_bits() : below(3) * below(40);
    if (!at->access.bytes || at->access.kind == ACCESS_STRING) {
        state->regs[RSI] = state->regs[RBX] = (uintptr_t)memory + OPERAND_AT;
        state->regs[RDI] = (uintptr_t)memory + OPERAND_AT + 64;
        state->regs[RCX] %= 8;
    }

    struct address address = at->access.address;
    if (at->access.kind == ACCESS_PLAIN && address.index != NO_REG)
        state->regs[address.base] = -(state->regs[address.index] << address.scale_shift);
    else if (at->access.kind == ACCESS_PLAIN || at->access.kind == ACCESS_GATHER)
        state->regs[address.base] = 0;
    else
        return;
    state->regs[address.base] += (uintptr_t)memory + OPERAND_AT - address.displacement;
}

static const char *false_claim_of_writes(const struct instruction *at, const struct state *before,
                                         const struct state *after)
{
    bool is_exact = at->access.kind == ACCESS_PLAIN;
    for (int reg = 0; reg < REG_COUNT; reg++)
        if (!(at->regs_written & 1 << reg) && before->regs[reg] != after->regs[reg])
            return "writes another register";
    for (int i = 0; i < MEMORY_BYTES; i++)
        if (before->memory[i] != after->memory[i] &&
            (!at->stores || (is_exact && (i < OPERAND_AT || i >= OPERAND_AT + at->access.bytes))))
            return "writes other memory";
    return NULL;
}

/* Runs it again with all changed that it is said not to read. */
static const char *false_claim_of_reads(const struct instruction *at, const struct state *before,
                                        const struct state *after)
{
    bool is_exact = at->access.kind == ACCESS_PLAIN;
    static struct state other;
    other = *before;
    uint64_t changed_flags = STATUS_FLAGS & ~at->flags_read;
    other.flags ^= changed_flags;
    for (int reg = 0; reg < REG_COUNT; reg++)
        other.regs[reg] ^= at->regs_read & 1 << reg ? 0 : random_bits();
    for (int i = 0; is_exact && i < MEMORY_BYTES; i++)
        other.memory[i] ^= i < OPERAND_AT || i >= OPERAND_AT + at->access.bytes;
    if (!runs(&other))
        return "faults on what it does not read";

    /* What it writes in part, or only sometimes, may still hold the old value. */
    uint16_t settled = at->regs_read | at->regs_killed;
    for (int reg = 0; reg < REG_COUNT; reg++)
        if (settled & 1 << reg && other.regs[reg] != after->regs[reg])
            return "leaves a register that depends on something else";
    if ((other.flags ^ after->flags) & (at->flags_killed | at->flags_read))
        return "leaves a flag that depends on something else";
    if (memcmp(other.vectors, after->vectors, VECTOR_BYTES) != 0 ||
        memcmp(other.memory + OPERAND_AT, after->memory + OPERAND_AT,
               is_exact ? at->access.bytes : MEMORY_BYTES - OPERAND_AT) != 0)
        return "has a result that depends on something else";
    return NULL;
}

static bool can_be_aimed(const struct instruction *at)
{
    struct address address = at->access.address;
    return at->flow == FLOW_NEXT && !(at->regs_used & 1 << RSP) && !at->rip_relative &&
           !at->segment &&
           (!at->access.bytes || at->access.kind == ACCESS_STRING ||
            (address.base != NO_REG && address.base != address.index));
}

static void claims_hold_on_this_processor(void **unused)
{
    code = mmap(NULL, 2UL * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (code == MAP_FAILED)
        skip();
    memory = code + PAGE;
    static const int faults[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE};
    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER},
                  NULL);

    static bool has_run[ZYDIS_MNEMONIC_MAX_VALUE + 1], has_failed[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    int mnemonics = 0, failures = 0;
    for (int i = 0; i < ENCODINGS; i++) {
        uint8_t bytes[LONGEST_INSTRUCTION];
        struct instruction at;
        ZydisDisassembledInstruction text;
        invent(bytes);
        if (!mproof_decode(bytes, sizeof(bytes), 0, &at) || !can_be_aimed(&at))
            continue;
        ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, bytes, at.length, &text);
        ZydisMnemonic mnemonic = text.info.mnemonic;
        if (is_unfit(&text.info, text.operands))
            continue;
        *(uint8_t *)mempcpy(code, bytes, at.length) = 0xc3;

        static struct state before, after;
        invent_state(&at, &before);
        after = before;
        if (!runs(&after))
            continue;
        mnemonics += !has_run[mnemonic];
        has_run[mnemonic] = true;

        const char *fault = false_claim_of_writes(&at, &before, &after);
        fault = fault ? fault : false_claim_of_reads(&at, &before, &after);
        if (fault && !has_failed[mnemonic])
            print_error("%s %s\n", text.text, fault);
        has_failed[mnemonic] |= fault != NULL;
        failures += fault != NULL;
    }

    assert_in_range(mnemonics, 400, ZYDIS_MNEMONIC_MAX_VALUE);
    assert_int_equal(failures, 0);
    (void)unused;
}

/* The translator reaches a far operand so. */
static void an_operand_relative_to_rip_can_be_given_a_base(void **unused)
{
    int rewritten = 0;
    for (int i = 0; i < ENCODINGS; i++) {
        uint8_t bytes[LONGEST_INSTRUCTION];
        struct instruction at;
        invent(bytes);
        if (!mproof_decode(bytes, sizeof(bytes), 0, &at) || !at.rip_relative)
            continue;
        int32_t displacement;
        memcpy(&displacement, bytes + at.modrm_offset + 1, sizeof(displacement));
        assert_int_equal(at.target, at.length + (int64_t)displacement);
        bytes[at.modrm_offset] = (bytes[at.modrm_offset] & 0x38) | 0x80 | RSI;
        struct instruction based;
        assert_true(mproof_decode(bytes, sizeof(bytes), 0, &based));
        assert_int_equal(based.length, at.length);
        assert_int_equal(based.regs_used, at.regs_used | 1 << (at.high_base ? R14 : RSI));
        rewritten++;
    }
    assert_in_range(rewritten, ENCODINGS / 1000, ENCODINGS);
    (void)unused;
}

int main(void)
{
    const char *chosen = getenv("TEST_SEED");
    seed = chosen ? strtoull(chosen, NULL, 10) : 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_operand_relative_to_rip_can_be_given_a_base),
        cmocka_unit_test(claims_hold_on_this_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
