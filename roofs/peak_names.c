/* Reads from a peak's name which instructions it is for, as in "SP AVX2 FMA" or "FP64 GFLOPs". */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/suggest.h"
#include "roofs/file.h"

static bool has_word(const char *name, const char *words)
{
    for (size_t length; *name; name += length + (name[length] != 0)) {
        for (length = 0; isalnum((unsigned char)name[length]);)
            length++;
        if (length && mproof_choice_find(words, name, length))
            return true;
    }
    return false;
}

static uint32_t vector_bits_of(const char *name, uint32_t lane_bits)
{
    const char *length = strcasestr(name, "_vl"); /* in lanes, as in the CARM Tool's sve_vl4 */
    unsigned long lanes = length ? strtoul(length + strlen("_vl"), NULL, 10) : 0;
    if (lanes > 0 && lanes <= UINT16_MAX / lane_bits)
        return lanes * lane_bits;
    if (has_word(name, "512|avx512|avx512f"))
        return 512;
    if (has_word(name, "256|avx|avx2"))
        return 256;
    if (has_word(name, "128|sse|sse2|neon"))
        return 128;
    return has_word(name, "scalar|armscalar|riscvscalar") ? 0 : MPROOF_UNSTATED_WIDTH;
}

void mproof_peak_describe_by_name(struct mproof_roof *roof)
{
    const char *name = roof->name;
    bool is_single = has_word(name, "sp|single|fp32|float32|sgemm");
    bool is_double = has_word(name, "dp|double|fp64|float64|dgemm");
    roof->vector_bits = vector_bits_of(name, is_single ? 32 : 64);
    bool names_width = roof->vector_bits != MPROOF_UNSTATED_WIDTH;
    roof->precision_bits = is_single ? 32 : is_double || names_width ? 64 : 0;

    /* Names of mproof's own form leave "FMA" out to mean without. Any other peak is taken with. */
    bool has_own_form = names_width && has_word(name, "dp|sp");
    roof->fused = has_word(name, "fma") ? !has_word(name, "no|non|without")
                                        : !has_own_form && !has_word(name, "nofma|add|mul");
}
