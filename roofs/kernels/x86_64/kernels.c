/*
 * Kernels for x86-64, chosen at run time. They are assembly so that neither the compiler nor its
 * flags can change a roof or a known answer.
 */
#include <cpuid.h>

#include "roofs/kernels/patterns.h"

enum level {
    SSE,
    AVX,
    FMA,
    AVX512,
};

static bool supported(enum level level)
{
    __builtin_cpu_init();
    return level == SSE || (level == AVX && __builtin_cpu_supports("avx")) ||
           (level == FMA && __builtin_cpu_supports("fma")) ||
           (level == AVX512 && __builtin_cpu_supports("avx512f"));
}

#define VECTOR_REGISTERS                                                                     \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* Fourteen independent chains hide the latency of every CPU's multiply and add units. */
#define EVEN(instruction) ".irp r,0,2,4,6,8,10,12\n" instruction "\n.endr\n"
#define ODD(instruction) ".irp r,1,3,5,7,9,11,13\n" instruction "\n.endr\n"
enum {
    INSTRUCTIONS_PER_REPEAT = 14 * 4
};

#define SSE_STEP(suffix, reg) \
    EVEN("mul" suffix " %%xmm14, %%xmm\\r") ODD("add" suffix " %%xmm15, %%xmm\\r")
#define AVX_FORM(mnemonic, reg) mnemonic " %%" reg "14, %%" reg "\\r, %%" reg "\\r"
#define AVX_STEP(suffix, reg) EVEN(AVX_FORM("vmul" suffix, reg)) ODD(AVX_FORM("vadd" suffix, reg))
#define FMA_FORM(suffix, reg) "vfmadd231" suffix " %%" reg "14, %%" reg "15, %%" reg "\\r"
#define FMA_STEP(suffix, reg) EVEN(FMA_FORM(suffix, reg)) ODD(FMA_FORM(suffix, reg))

/* Dirty upper halves slow SSE code down. */
#define SSE_CLEAR ".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %%xmm\\r, %%xmm\\r\n.endr\n"
#define AVX_CLEAR "vzeroall\n"
#define FMA_CLEAR AVX_CLEAR

/* X(id, name, level, form, precision, vector bits, fused, suffix, register) */
#define WIDTHS(X, id, name, bits, type)                                           \
    X(id##_scalar, name " scalar", SSE, SSE, bits, 0, 0, "s" type, "xmm")         \
    X(id##_scalar_fma, name " scalar FMA", FMA, FMA, bits, 0, 1, "s" type, "xmm") \
    X(id##_sse, name " SSE", SSE, SSE, bits, 128, 0, "p" type, "xmm")             \
    X(id##_sse_fma, name " SSE FMA", FMA, FMA, bits, 128, 1, "p" type, "xmm")     \
    X(id##_avx, name " AVX", AVX, AVX, bits, 256, 0, "p" type, "ymm")             \
    X(id##_avx_fma, name " AVX FMA", FMA, FMA, bits, 256, 1, "p" type, "ymm")     \
    X(id##_avx512, name " AVX-512", AVX512, AVX, bits, 512, 0, "p" type, "zmm")   \
    X(id##_avx512_fma, name " AVX-512 FMA", AVX512, FMA, bits, 512, 1, "p" type, "zmm")
#define FLOP_KERNELS(X) WIDTHS(X, dp, "DP", 64, "d") WIDTHS(X, sp, "SP", 32, "s")

#define FLOP_FUNCTION(id, name, level, form, bits, vector_bits, fused, suffix, reg)    \
    static void id(uint64_t repeats)                                                   \
    {                                                                                  \
        if (repeats)                                                                   \
            __asm__ volatile(form##_CLEAR ".p2align 6\n1: .rept 4\n" form##_STEP(      \
                                 suffix, reg) ".endr\n dec %0\n jnz 1b\n" form##_CLEAR \
                             : "+r"(repeats)                                           \
                             :                                                         \
                             : "cc", VECTOR_REGISTERS);                                \
    }
FLOP_KERNELS(FLOP_FUNCTION)

#define FLOP_ENTRY(id, name, level, form, bits, vector_bits, fused, suffix, reg) \
    {level, FLOP_ROW(name, bits, vector_bits, fused, INSTRUCTIONS_PER_REPEAT, id)},

const struct mproof_flop_kernel *mproof_flop_kernel(size_t index)
{
    static const struct {
        enum level level;
        struct mproof_flop_kernel kernel;
    } table[] = {FLOP_KERNELS(FLOP_ENTRY)};

    for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++)
        if (supported(table[i].level) && index-- == 0)
            return &table[i].kernel;
    return NULL;
}

/* The assembler macros `load` and `store` stand for moves of the width that a kernel is built for.
 */
#define LOAD(array) "load %[" #array "]\n"
#define STORE(array) "store %[" #array "]\n"
#define STREAM_PASS(move, reg, width, leave, arrays, accesses)                                   \
    __asm__ volatile(".macro load array\n" move " .Loffset(\\array), %%" reg "0\n.endm\n"        \
                     ".macro store array\n" move " %%" reg "0, .Loffset(\\array)\n.endm\n" move  \
                     " (%[a]), %%" reg "0\n"                                                     \
                     ".p2align 6\n1:\n.set .Loffset, 0\n.rept 512 / " #width "\n" accesses       \
                     ".set .Loffset, .Loffset + " #width "\n.endr\n add $512, %[a]\n"            \
                     ".if " #arrays " > 1\n add $512, %[b]\n.endif\n"                            \
                     ".if " #arrays " > 2\n add $512, %[c]\n.endif\n"                            \
                     ".if " #arrays " > 3\n add $512, %[d]\n.endif\n"                            \
                     "sub $512, %[length]\n ja 1b\n" leave "\n.purgem load\n.purgem store\n"     \
                     : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [length] "+r"(length) \
                     :                                                                           \
                     : "cc", "memory", VECTOR_REGISTERS)

#define STREAM_FUNCTIONS(name, arrays, loaded, stored, accesses)                                \
    STREAM_FUNCTION(name##_sse, arrays, STREAM_PASS("movaps", "xmm", 16, "", arrays, accesses)) \
    STREAM_FUNCTION(name##_avx, arrays,                                                         \
                    STREAM_PASS("vmovaps", "ymm", 32, "vzeroupper", arrays, accesses))          \
    STREAM_FUNCTION(name##_avx512, arrays,                                                      \
                    STREAM_PASS("vmovaps", "zmm", 64, "vzeroupper", arrays, accesses))
STREAMS(STREAM_FUNCTIONS)

#define STREAM_ENTRY(name, arrays, loaded, stored, accesses) \
    {STREAM_ROW(name, arrays, loaded, stored, name##_sse),   \
     STREAM_ROW(name, arrays, loaded, stored, name##_avx),   \
     STREAM_ROW(name, arrays, loaded, stored, name##_avx512)},

const struct mproof_stream_kernel *mproof_stream_kernel(size_t index)
{
    static const struct mproof_stream_kernel table[][3] = {STREAMS(STREAM_ENTRY)};
    int widest = supported(AVX512) ? 2 : supported(AVX) ? 1 : 0;
    return index < sizeof(table) / sizeof(*table) ? &table[index][widest] : NULL;
}

/* The older instruction waits for each line in turn, which takes many times as long. */
bool mproof_flush_from_caches(const void *buffer, size_t bytes)
{
    unsigned unused, features = 0;
    __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    for (const char *line = buffer; line < (const char *)buffer + bytes; line += 64)
        if (features & bit_CLFLUSHOPT)
            __asm__ volatile("clflushopt (%0)" : : "r"(line) : "memory");
        else
            __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
    __asm__ volatile("mfence" : : : "memory");
    return true;
}
