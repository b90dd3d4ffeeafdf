/* The classification of instructions, against what Zydis's own tables say of each. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "wrapper/engine/arch.h"
#include "wrapper/engine/x86_64/classify.h"

static bool starts_with_one_of(const char *name, const char *prefixes)
{
    for (size_t length; (length = strcspn(prefixes, " "));
         prefixes += length + (prefixes[length] == ' '))
        if (!strncmp(name, prefixes, length))
            return true;
    return false;
}

static bool looks_floating(const char *name)
{
    size_t length = strlen(name);
    return name[0] == 'f' || !strncmp(name, "pf", 2) || strstr(name, "bf16") ||
           (length > 3 && strchr("sp", name[length - 2]) && strchr("dsh", name[length - 1]));
}

/* Every mnemonic that looks like floating point is counted, or is here with the reason. */
static void no_mnemonic_is_left_out_by_accident(void **state)
{
    static const char *const not_arithmetic[] = {
        /* moves, shuffles and logic */
        "mov maskmov blend broadcast compress expand extract insert gather scatter perm shuf unpck "
        "and or xor fld fild fbld fst fist fbstp fxch fcmov fabs fchs",
        /* compares */
        "cmp comi ucomi test fpclass fcom ficom fucom ftst fxam",
        /* conversions, rounding, and work on the representation */
        "cvt round rndscale reduce frcz getexp getmant scalef fixupimm frndint fscale fxtract "
        "fprem",
        /* functions that are no single operation */
        "exp2 f2xm1 fcos fsin fptan fpatan fyl2x",
        /* the x87's state */
        "fdecstp fincstp fdisi feni fsetpm femms ffree fn frstor fwait fxrstor fxsave",
        /* integers and the system, with an unlucky last two letters */
        "pabsd pmaxsd pminsd pcmpd pcompressd pdp p4dp tdpb clflush insd outsd lodsd stosd scasd "
        "lss push psmash seamops incssp rdssp wrss wruss",
        /* matrix tiles, whose shape is set at run time */
        "tdpbf16 tdpfp16 tcmm",
        /* 3DNow! and Knights Corner, which nothing that runs mproof has */
        "pf pswapd addn addsets paddsets subr gmax gmin log2 rcp23 rsqrt23 scaleps rndfxpnt "
        "fixupnan loadunpack packstore",
    };
    int counted = 0;
    for (int mnemonic = 1; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE; mnemonic++) {
        const char *name = ZydisMnemonicGetString(mnemonic);
        bool counts = mproof_classify_mnemonic(mnemonic).flops_per_lane, excused = false;
        name += *name == 'v';
        for (size_t i = 0; i < sizeof(not_arithmetic) / sizeof(*not_arithmetic); i++)
            excused |= starts_with_one_of(name, not_arithmetic[i]);
        if (counts ? !looks_floating(name) : looks_floating(name) && !excused)
            fail_msg("%s", ZydisMnemonicGetString(mnemonic));
        counted += counts;
    }
    assert_in_range(counted, 250, 300);
    (void)state;
}

static void instructions_have_their_flops_and_bytes(void **state)
{
    static const struct {
        const char *bytes;
        int metric, flops, fused, operand_bytes;
    } cases[] = {
        {"\xf2\x0f\x58\x07", MPROOF_FLOPS_DP_SCALAR, 1, 0, 8},        /* addsd */
        {"\x66\x0f\x7c\xc1", MPROOF_FLOPS_DP_128, 2, 0, 0},           /* haddpd */
        {"\xc5\xfc\x51\x07", MPROOF_FLOPS_SP_256, 8, 0, 32},          /* vsqrtps ymm */
        {"\xc4\xe2\xf1\xb9\xc2", MPROOF_FLOPS_DP_SCALAR, 2, 2, 0},    /* vfmadd231sd */
        {"\x62\xf2\xf5\x58\xb8\x07", MPROOF_FLOPS_DP_512, 16, 16, 8}, /* vfmadd231pd, broadcast */
        {"\x62\xf1\xf5\x18\x58\xc2", MPROOF_FLOPS_DP_512, 8, 0, 0},   /* vaddpd, with rounding */
        {"\x62\xf5\x74\x48\x58\xc2", MPROOF_FLOPS_HALF, 32, 0, 0},    /* vaddph zmm */
        {"\x62\xf2\x76\x48\x52\xc2", MPROOF_FLOPS_HALF, 64, 64, 0},   /* vdpbf16ps zmm */
        {"\xdc\x0f", MPROOF_FLOPS_X87, 1, 0, 8},                      /* fmul */
        {"\x66\x0f\x2e\x07", MPROOF_FLOPS, 0, 0, 8},                  /* ucomisd */
        {"\x48\x01\x07", MPROOF_FLOPS, 0, 0, 16},                     /* add to memory */
        {"\xff\x37", MPROOF_FLOPS, 0, 0, 16},                         /* push from memory */
        {"\x0f\x18\x0f", MPROOF_FLOPS, 0, 0, 0},                      /* prefetcht0 */
        {"\x0f\x1f\x07", MPROOF_FLOPS, 0, 0, 0},                      /* nop */
        {"\x48\x8d\x07", MPROOF_FLOPS, 0, 0, 0},                      /* lea */
        {"\x62\xf2\xfd\x49\x92\x04\xcf", MPROOF_FLOPS, 0, 0, 64},     /* vgatherdpd zmm */
        {"\x62\xf2\x7d\x49\xa3\x04\xcf", MPROOF_FLOPS, 0, 0, 32},     /* vscatterqps */
        {"\x62\xf1\xfd\x49\x11\x07", MPROOF_FLOPS, 0, 0, 64},         /* vmovupd under a mask */
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct instruction instruction;
        int64_t counts[MPROOF_METRIC_COUNT] = {0};
        assert_true(mproof_decode(cases[i].bytes, strlen(cases[i].bytes), 0, &instruction));
        mproof_work_count(&instruction.work, 1, counts);
        if (counts[MPROOF_FLOPS] != cases[i].flops || counts[cases[i].metric] != cases[i].flops ||
            counts[MPROOF_FLOPS_FMA] != cases[i].fused ||
            counts[MPROOF_L1_BYTES] != cases[i].operand_bytes)
            fail_msg("case %zu", i);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mnemonic_is_left_out_by_accident),
        cmocka_unit_test(instructions_have_their_flops_and_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
