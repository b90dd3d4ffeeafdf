/*
 * NEON and SVE kernels, chosen at run time. They are assembly so that neither the compiler nor its
 * flags can change a roof or a known answer.
 */
#include <pthread.h>
#include <sys/prctl.h>

#include "roofs/kernels/patterns.h"

/* 0 without SVE. The length is the CPU's, unless the system or a parent process has lowered it. */
static uint32_t sve_bits(void)
{
    int length = prctl(PR_SVE_GET_VL);
    return length < 0 ? 0 : 8 * (length & PR_SVE_VL_LEN_MASK);
}

/* Every SVE kernel begins by making all lanes of its predicate active. */
#define SVE_START ".arch_extension sve\n ptrue p0.b\n"

/* Twenty-two independent chains, in the registers that a function need not preserve. */
#define CHAINS(instruction) \
    ".irp r,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29\n" instruction "\n.endr\n"
#define VECTOR_REGISTERS                                                                      \
    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21", \
        "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30"
enum {
    INSTRUCTIONS_PER_REPEAT = 22 * 2
};

#define SCALAR(op, reg) CHAINS(op " " reg "\\r, " reg "\\r, " reg "30")
#define SCALAR_FMA(reg) CHAINS("fmadd " reg "\\r, " reg "30, " reg "30, " reg "\\r")
#define VECTOR(op, lanes) CHAINS(op " v\\r\\()." lanes ", v30." lanes ", v30." lanes)
#define SVE(op, lanes) CHAINS(op " z\\r\\()." lanes ", z30." lanes ", z30." lanes)
#define SVE_FMA(lanes) CHAINS("fmla z\\r\\()." lanes ", p0/m, z30." lanes ", z30." lanes)

/* X(id, name, precision, vector bits, fused, one repeat) */
#define WIDTHS(X, id, name, bits, reg, lanes)                                             \
    X(id##_scalar, name " scalar", bits, 0, 0, SCALAR("fmul", reg) SCALAR("fadd", reg))   \
    X(id##_scalar_fma, name " scalar FMA", bits, 0, 1, SCALAR_FMA(reg) SCALAR_FMA(reg))   \
    X(id##_neon, name " NEON", bits, 128, 0, VECTOR("fmul", lanes) VECTOR("fadd", lanes)) \
    X(id##_neon_fma, name " NEON FMA", bits, 128, 1, VECTOR("fmla", lanes) VECTOR("fmla", lanes))
#define FLOP_KERNELS(X) WIDTHS(X, dp, "DP", 64, "d", "2d") WIDTHS(X, sp, "SP", 32, "s", "4s")

/* These are listed for the shortest vectors, and scaled once the length is known. */
#define SVE_WIDTHS(X, id, name, bits, lanes)                                      \
    X(id##_sve, name " SVE", bits, 128, 0, SVE("fmul", lanes) SVE("fadd", lanes)) \
    X(id##_sve_fma, name " SVE FMA", bits, 128, 1, SVE_FMA(lanes) SVE_FMA(lanes))
#define SVE_KERNELS(X) SVE_WIDTHS(X, dp, "DP", 64, "d") SVE_WIDTHS(X, sp, "SP", 32, "s")

/* Writing a NEON register clears the rest of the SVE register that it is part of. */
#define FLOP_FUNCTION(id, start, repeat)                                                        \
    static void id(uint64_t repeats)                                                            \
    {                                                                                           \
        if (repeats)                                                                            \
            __asm__ volatile(start CHAINS("movi v\\r\\().2d, #0") "movi v30.2d, #0\n"           \
                                                                  ".p2align 6\n1:\n" repeat     \
                                                                  "subs %0, %0, #1\n b.ne 1b\n" \
                             : "+r"(repeats)                                                    \
                             :                                                                  \
                             : "cc", "p0", VECTOR_REGISTERS);                                   \
    }
#define NEON_FUNCTION(id, name, bits, vector_bits, fused, repeat) FLOP_FUNCTION(id, "", repeat)
#define SVE_FUNCTION(id, name, bits, vector_bits, fused, repeat) \
    FLOP_FUNCTION(id, SVE_START, repeat)
FLOP_KERNELS(NEON_FUNCTION)
SVE_KERNELS(SVE_FUNCTION)

#define FLOP_ENTRY(id, name, bits, vector_bits, fused, repeat) \
    FLOP_ROW(name, bits, vector_bits, fused, INSTRUCTIONS_PER_REPEAT, id),

static struct mproof_flop_kernel sve_kernels[] = {SVE_KERNELS(FLOP_ENTRY)};
static size_t sve_kernel_count;

static void scale_sve_kernels(void)
{
    uint32_t bits = sve_bits();
    sve_kernel_count = bits ? sizeof(sve_kernels) / sizeof(*sve_kernels) : 0;
    for (size_t i = 0; i < sve_kernel_count; i++) {
        sve_kernels[i].vector_bits = bits;
        sve_kernels[i].flops *= bits / 128;
    }
}

const struct mproof_flop_kernel *mproof_flop_kernel(size_t index)
{
    static const struct mproof_flop_kernel table[] = {FLOP_KERNELS(FLOP_ENTRY)};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, scale_sve_kernels);
    size_t count = sizeof(table) / sizeof(*table);
    if (index < count)
        return &table[index];
    return index - count < sve_kernel_count ? &sve_kernels[index - count] : NULL;
}

/* The assembler macros `load` and `store` stand for the moves that a kernel is built with. */
#define LOAD(array) "load %[" #array "], \\offset\n"
#define STORE(array) "store %[" #array "], \\offset\n"
#define STREAM_PASS(start, load, store, offsets, step_bytes, arrays, accesses)              \
    __asm__ volatile(                                                                       \
        start ".macro load array, at\n" load "\n.endm\n"                                    \
              ".macro store array, at\n" store "\n.endm\n"                                  \
              ".p2align 6\n1:\n.irp offset," offsets "\n" accesses ".endr\n"                \
              "add %[a], %[a], %[step]\n"                                                   \
              ".if " #arrays " > 1\n add %[b], %[b], %[step]\n.endif\n"                     \
              ".if " #arrays " > 2\n add %[c], %[c], %[step]\n.endif\n"                     \
              ".if " #arrays " > 3\n add %[d], %[d], %[step]\n.endif\n"                     \
              "subs %[length], %[length], %[step]\n b.hi 1b\n.purgem load\n.purgem store\n" \
        : [a] "+&r"(a), [b] "+&r"(b), [c] "+&r"(c), [d] "+&r"(d), [length] "+&r"(length)    \
        : [step] "r"((size_t)(step_bytes))                                                  \
        : "cc", "memory", "p0", "v0", "v1")

/* 0 unless SVE moves more at once than NEON, and eight vectors divide each array of a buffer. */
static size_t sve_step_bytes;

static void choose_streams(void)
{
    size_t eight_vectors = sve_bits();
    if (eight_vectors > 128 && MPROOF_STREAM_GRAIN / 12 % eight_vectors == 0)
        sve_step_bytes = eight_vectors;
}

#define STREAM_FUNCTIONS(name, arrays, loaded, stored, accesses)                                \
    STREAM_FUNCTION(name##_neon, arrays,                                                        \
                    STREAM_PASS("movi v0.16b, #1\n movi v1.16b, #1\n",                          \
                                "ldp q0, q1, [\\array, #\\at]", "stp q0, q1, [\\array, #\\at]", \
                                "0,32,64,96,128,160,192,224", 256, arrays, accesses))           \
    STREAM_FUNCTION(name##_sve, arrays,                                                         \
                    STREAM_PASS(SVE_START "dup z0.b, #1\n",                                     \
                                "ld1d z0.d, p0/z, [\\array, #\\at, mul vl]",                    \
                                "st1d z0.d, p0, [\\array, #\\at, mul vl]", "0,1,2,3,4,5,6,7",   \
                                sve_step_bytes, arrays, accesses))
STREAMS(STREAM_FUNCTIONS)

#define STREAM_ENTRY(name, arrays, loaded, stored, accesses) \
    {STREAM_ROW(name, arrays, loaded, stored, name##_neon),  \
     STREAM_ROW(name, arrays, loaded, stored, name##_sve)},

const struct mproof_stream_kernel *mproof_stream_kernel(size_t index)
{
    static const struct mproof_stream_kernel table[][2] = {STREAMS(STREAM_ENTRY)};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_streams);
    return index < sizeof(table) / sizeof(*table) ? &table[index][sve_step_bytes != 0] : NULL;
}

/* Linux lets a process use this instruction. No line is shorter than 64 bytes on a server. */
bool mproof_flush_from_caches(const void *buffer, size_t bytes)
{
    for (const char *line = buffer; line < (const char *)buffer + bytes; line += 64)
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb sy" : : : "memory");
    return true;
}
