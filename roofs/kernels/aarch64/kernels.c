/*
 * NEON kernels. They are assembly so that neither the compiler nor its flags can change a roof or
 * a known answer.
 */
#include "roofs/kernels/patterns.h"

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

/* X(id, name, precision, vector bits, fused, one repeat) */
#define WIDTHS(X, id, name, bits, reg, lanes)                                             \
    X(id##_scalar, name " scalar", bits, 0, 0, SCALAR("fmul", reg) SCALAR("fadd", reg))   \
    X(id##_scalar_fma, name " scalar FMA", bits, 0, 1, SCALAR_FMA(reg) SCALAR_FMA(reg))   \
    X(id##_neon, name " NEON", bits, 128, 0, VECTOR("fmul", lanes) VECTOR("fadd", lanes)) \
    X(id##_neon_fma, name " NEON FMA", bits, 128, 1, VECTOR("fmla", lanes) VECTOR("fmla", lanes))
#define FLOP_KERNELS(X) WIDTHS(X, dp, "DP", 64, "d", "2d") WIDTHS(X, sp, "SP", 32, "s", "4s")

#define FLOP_FUNCTION(id, name, bits, vector_bits, fused, repeat)                         \
    static void id(uint64_t repeats)                                                      \
    {                                                                                     \
        if (repeats)                                                                      \
            __asm__ volatile(CHAINS("movi v\\r\\().2d, #0") "movi v30.2d, #0\n"           \
                                                            ".p2align 6\n1:\n" repeat     \
                                                            "subs %0, %0, #1\n b.ne 1b\n" \
                             : "+r"(repeats)                                              \
                             :                                                            \
                             : "cc", VECTOR_REGISTERS);                                   \
    }
FLOP_KERNELS(FLOP_FUNCTION)

#define FLOP_ENTRY(id, name, bits, vector_bits, fused, repeat) \
    FLOP_ROW(name, bits, vector_bits, fused, INSTRUCTIONS_PER_REPEAT, id),

const struct mproof_flop_kernel *mproof_flop_kernel(size_t index)
{
    static const struct mproof_flop_kernel table[] = {FLOP_KERNELS(FLOP_ENTRY)};
    return index < sizeof(table) / sizeof(*table) ? &table[index] : NULL;
}

#define LOAD(array) "ldp q0, q1, [%[" #array "], #\\offset]\n"
#define STORE(array) "stp q0, q1, [%[" #array "], #\\offset]\n"
#define STREAM_PASS(arrays, accesses)                                                            \
    __asm__ volatile("movi v0.16b, #1\n movi v1.16b, #1\n.p2align 6\n1:\n"                       \
                     ".irp offset,0,32,64,96,128,160,192,224\n" accesses ".endr\n"               \
                     "add %[a], %[a], #256\n"                                                    \
                     ".if " #arrays " > 1\n add %[b], %[b], #256\n.endif\n"                      \
                     ".if " #arrays " > 2\n add %[c], %[c], #256\n.endif\n"                      \
                     ".if " #arrays " > 3\n add %[d], %[d], #256\n.endif\n"                      \
                     "subs %[length], %[length], #256\n b.hi 1b\n"                               \
                     : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [length] "+r"(length) \
                     :                                                                           \
                     : "cc", "memory", "v0", "v1")

#define NEON_STREAM(name, arrays, loaded, stored, accesses) \
    STREAM_FUNCTION(name, arrays, STREAM_PASS(arrays, accesses))
STREAMS(NEON_STREAM)

#define STREAM_ENTRY(name, arrays, loaded, stored, accesses) \
    STREAM_ROW(name, arrays, loaded, stored, name),

const struct mproof_stream_kernel *mproof_stream_kernel(size_t index)
{
    static const struct mproof_stream_kernel table[] = {STREAMS(STREAM_ENTRY)};
    return index < sizeof(table) / sizeof(*table) ? &table[index] : NULL;
}
