/* Kernels in plain C, for architectures without their own. They are as good as the compiler. */
#include "roofs/kernels/patterns.h"

typedef double double_vector __attribute__((vector_size(16)));
typedef float float_vector __attribute__((vector_size(16)));

#define CHAINS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
enum {
    OPERATIONS_PER_REPEAT = 12 * 2
};

/* The compiler can see through none of the volatile values, so it has to do all the arithmetic. */
#define START(i) number chain##i = unknown;
#define STEP(i) chain##i = chain##i * factor + term;
#define KEEP(i) unknown = chain##i;

/* X(id, name, type, precision, vector bits) */
#define FLOP_KERNELS(X)                               \
    X(dp_scalar, "DP scalar", double, 64, 0)          \
    X(dp_vector, "DP vector", double_vector, 64, 128) \
    X(sp_scalar, "SP scalar", float, 32, 0)           \
    X(sp_vector, "SP vector", float_vector, 32, 128)

#define FLOP_FUNCTION(id, name, type, bits, vector_bits) \
    static void id(uint64_t repeats)                     \
    {                                                    \
        typedef type number;                             \
        volatile number unknown = {0};                   \
        const number factor = unknown, term = unknown;   \
        CHAINS(START)                                    \
        while (repeats--) {                              \
            CHAINS(STEP)                                 \
        }                                                \
        CHAINS(KEEP)                                     \
    }
FLOP_KERNELS(FLOP_FUNCTION)

#define FLOP_ENTRY(id, name, type, bits, vector_bits) \
    FLOP_ROW(name, bits, vector_bits, 0, OPERATIONS_PER_REPEAT, id),

const struct mproof_flop_kernel *mproof_flop_kernel(size_t index)
{
    static const struct mproof_flop_kernel table[] = {FLOP_KERNELS(FLOP_ENTRY)};
    return index < sizeof(table) / sizeof(*table) ? &table[index] : NULL;
}

#define LOAD(array) value = *(volatile double_vector *)((array) + offset);
#define STORE(array) *(volatile double_vector *)((array) + offset) = value;
#define STREAM_PASS(accesses)                                               \
    double_vector value = {1, 1};                                           \
    _Pragma("GCC unroll 8") for (size_t offset = 0; offset < length;        \
                                 offset += sizeof(value)){accesses}(void)b, \
        (void)c, (void)d

#define PORTABLE_STREAM(name, arrays, loaded, stored, accesses) \
    STREAM_FUNCTION(name, arrays, STREAM_PASS(accesses))
STREAMS(PORTABLE_STREAM)

#define STREAM_ENTRY(name, arrays, loaded, stored, accesses) \
    STREAM_ROW(name, arrays, loaded, stored, name),

const struct mproof_stream_kernel *mproof_stream_kernel(size_t index)
{
    static const struct mproof_stream_kernel table[] = {STREAMS(STREAM_ENTRY)};
    return index < sizeof(table) / sizeof(*table) ? &table[index] : NULL;
}

bool mproof_flush_from_caches(const void *buffer, size_t bytes)
{
    (void)buffer, (void)bytes;
    return false;
}
