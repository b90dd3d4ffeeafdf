/* Mnemonics are regular, [v]<operation><s|p><d|s|h>, so the operation and the shape are read off.
 */
#include "wrapper/engine/x86_64/classify.h"

#include <string.h>

struct operation {
    const char *names; /* each between spaces */
    uint8_t flops_per_lane, trait;
    bool fused;
};

/* Horizontal adds do one operation for each lane of the result, and dot products two. */
static const struct operation vector_operations[] = {
    {" add sub mul addsub hadd hsub min max range rcp rcp14 rcp28 ", 1, TRAIT_NONE, false},
    {" div ", 1, TRAIT_DIVIDE, false},
    {" sqrt rsqrt rsqrt14 rsqrt28 ", 1, TRAIT_SQUARE_ROOT, false},
    {" dp ", 2, TRAIT_NONE, false},
    {" fmadd fmsub fnmadd fnmsub fmaddsub fmsubadd ", 2, TRAIT_NONE, true},
    {" fmulc fcmulc ", 3, TRAIT_NONE, false},
    {" fmaddc fcmaddc dpbf16 ", 4, TRAIT_NONE, true},
    {" 4fmadd 4fnmadd ", 8, TRAIT_NONE, true},
    {NULL, 0, TRAIT_NONE, false},
};

static const struct operation x87_operations[] = {
    {" fadd faddp fiadd fsub fsubp fsubr fsubrp fisub fisubr fmul fmulp fimul ", 1, TRAIT_NONE,
     false},
    {" fdiv fdivp fdivr fdivrp fidiv fidivr ", 1, TRAIT_DIVIDE, false},
    {" fsqrt ", 1, TRAIT_SQUARE_ROOT, false},
    {NULL, 0, TRAIT_NONE, false},
};

static struct arithmetic look_up(const struct operation *operation, const char *name, size_t length)
{
    char word[32] = " ";
    memcpy(word + 1, name, length);
    word[length + 1] = ' ';
    while (operation->names && !strstr(operation->names, word))
        operation++;
    return (struct arithmetic){.flops_per_lane = operation->flops_per_lane,
                               .trait = operation->trait,
                               .fused = operation->fused};
}

struct arithmetic mproof_classify_mnemonic(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    struct arithmetic found = look_up(x87_operations, name, strlen(name));
    if (found.flops_per_lane) {
        found.element_bits = 80;
        return found;
    }

    name += *name == 'v';
    if (!strncmp(name, "cvt", 3))
        return (struct arithmetic){.trait = TRAIT_CONVERSION};
    size_t length = strlen(name);
    if (length < 4 || !strchr("sp", name[length - 2]) || !strchr("dsh", name[length - 1]))
        return found;

    /* 132, 213 and 231 only order the operands. */
    const char *shape = name + length - 2;
    bool ordered = length > 5 && strspn(shape - 3, "123") == 3;
    found = look_up(vector_operations, name, length - (ordered ? 5 : 2));
    found.packed = shape[0] == 'p';
    found.element_bits = shape[1] == 'd' ? 64 : shape[1] == 's' ? 32 : 16;
    return found;
}

static struct arithmetic remembered(ZydisMnemonic mnemonic)
{
    /* Threads may race to fill an entry: they store the same word. */
    static union entry {
        uint64_t word;
        struct {
            struct arithmetic arithmetic;
            bool known;
        };
    } entries[ZYDIS_MNEMONIC_MAX_VALUE + 1];

    union entry entry = {.word = __atomic_load_n(&entries[mnemonic].word, __ATOMIC_RELAXED)};
    if (!entry.known) {
        entry.arithmetic = mproof_classify_mnemonic(mnemonic);
        entry.known = true;
        __atomic_store_n(&entries[mnemonic].word, entry.word, __ATOMIC_RELAXED);
    }
    return entry.arithmetic;
}

static int flop_class(ZydisMnemonic mnemonic, struct arithmetic arithmetic, int vector_bits)
{
    int width = arithmetic.packed ? __builtin_ctz(vector_bits / 64) : 0;
    if (arithmetic.element_bits == 80)
        return CLASS_X87;
    if (arithmetic.element_bits == 16 || mnemonic == ZYDIS_MNEMONIC_VDPBF16PS)
        return CLASS_HALF;
    return mproof_flop_class(arithmetic.element_bits == 64 ? MPROOF_DOUBLE : MPROOF_SINGLE, width);
}

void mproof_classify(const ZydisDecodedInstruction *decoded, struct instruction *out)
{
    out->multiplies_tiles = decoded->meta.category == ZYDIS_CATEGORY_AMX_TILE &&
                            strstr(ZydisMnemonicGetString(decoded->mnemonic), "16ps");
    struct arithmetic arithmetic = remembered(decoded->mnemonic);
    if (arithmetic.trait)
        out->trait = arithmetic.trait;
    if (!arithmetic.flops_per_lane)
        return;

    int vector_bits = decoded->avx.vector_length ? decoded->avx.vector_length : 128;
    int lanes = arithmetic.packed ? vector_bits / arithmetic.element_bits : 1;
    int flops_per_lane = arithmetic.flops_per_lane;
    if (arithmetic.element_bits == 16 && flops_per_lane > 2) {
        /* A complex number takes two lanes, under one bit of the mask. */
        lanes = (lanes + 1) / 2;
        flops_per_lane *= 2;
    }

    int class = flop_class(decoded->mnemonic, arithmetic, vector_bits);
    out->work.classes = 1 << class;
    out->work.flops[class] = lanes * flops_per_lane;
    out->work.fused_flops = arithmetic.fused ? lanes * flops_per_lane : 0;
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && decoded->raw.evex.aaa) {
        out->mask = decoded->raw.evex.aaa;
        out->lanes = lanes;
    }
}
