/* Kernels in every width and precision, each a phase. Prints "phase flops bytes" by arithmetic. */
#include <immintrin.h>
#include <mpi.h>
#include <mproof.h>
#include <stdio.h>
#include <string.h>

enum {
    N = 1000,
    ORDER = 24,
    REPEATS = 37
};

static _Alignas(64) char a[N * 64], b[N * 64], c[N * 64];

#define PHASE(name, flops, bytes, statement)                                        \
    do {                                                                            \
        mproof_phase_begin(name);                                                   \
        for (int repeat = 0; repeat < REPEATS; repeat++) {                          \
            statement;                                                              \
            __asm__ volatile("" ::: "memory");                                      \
        }                                                                           \
        mproof_phase_end(name);                                                     \
        printf("%s %ld %ld\n", name, (long)(flops)*REPEATS, (long)(bytes)*REPEATS); \
    } while (0)

#define VECTOR(bytes) __attribute__((vector_size(bytes)))
#define KERNELS(form, isa, real, shape)                                                         \
    typedef real form##_t shape;                                                                \
    __attribute__((target(isa), noipa)) static void triad_##form(form##_t *x, form##_t *y,      \
                                                                 form##_t *z)                   \
    {                                                                                           \
        for (int i = 0; i < N; i++)                                                             \
            x[i] = y[i] + 3 * z[i];                                                             \
    }                                                                                           \
    __attribute__((target(isa), noipa)) static void stencil_##form(form##_t *x, form##_t *y)    \
    {                                                                                           \
        for (int i = 1; i < N - 1; i++)                                                         \
            x[i] = (y[i - 1] + y[i + 1] - y[i]) / 3;                                            \
    }                                                                                           \
    __attribute__((target(isa), noipa)) static void product_##form(form##_t *x, form##_t *y,    \
                                                                   form##_t *z)                 \
    {                                                                                           \
        for (int i = 0; i < ORDER; i++)                                                         \
            for (int k = 0; k < ORDER; k++)                                                     \
                for (int j = 0; j < ORDER; j++)                                                 \
                    x[i * ORDER + j] += y[i * ORDER + k] * z[k * ORDER + j];                    \
    }                                                                                           \
    static void run_##form(void)                                                                \
    {                                                                                           \
        const long size = sizeof(form##_t), lanes = size / sizeof(real);                        \
        void *x = a, *y = b, *z = c;                                                            \
        PHASE("triad_" #form, lanes * 2 * N, size * 3 * N, triad_##form(x, y, z));              \
        PHASE("stencil_" #form, lanes * 3 * (N - 2), 0, stencil_##form(x, y));                  \
        PHASE("product_" #form, lanes * 2 * ORDER * ORDER * ORDER, 0, product_##form(x, y, z)); \
    }

KERNELS(dp_scalar, "sse2", double, )
KERNELS(sp_scalar, "sse2", float, )
KERNELS(dp_128, "sse2", double, VECTOR(16))
KERNELS(sp_128, "sse2", float, VECTOR(16))
KERNELS(dp_256, "avx2,fma", double, VECTOR(32))
KERNELS(sp_256, "avx2,fma", float, VECTOR(32))
KERNELS(dp_512, "avx512f", double, VECTOR(64))
KERNELS(sp_512, "avx512f", float, VECTOR(64))

__attribute__((noipa)) static void triad_x87(long double *x, long double *y, long double *z)
{
    for (int i = 0; i < N; i++)
        x[i] = y[i] + 3 * z[i];
}

__attribute__((target("avx512f"), noipa)) static void masked(__m512d *x, __mmask8 mask)
{
    for (int i = 0; i < N; i++)
        x[i] = _mm512_mask_fmadd_pd(x[i], mask, x[i], x[i]);
}

__attribute__((target("avx2"), noipa)) static void gather(__m256d *x, double *y, __m128i *indices)
{
    for (int i = 0; i < N; i++)
        x[i] = _mm256_i32gather_pd(y, indices[i], 8);
}

static void copy_string(void *to, const void *from, size_t words)
{
    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run_dp_scalar();
    run_sp_scalar();
    run_dp_128();
    run_sp_128();
    PHASE("x87", 2 * N, 30 * N, triad_x87((void *)a, (void *)b, (void *)c));
    PHASE("string", 0, 16 * N, copy_string(a, b, N));
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        run_dp_256();
        run_sp_256();
        PHASE("gather", 0, (32 + 16 + 32) * N, gather((void *)a, (void *)b, (void *)c));
    }
    if (__builtin_cpu_supports("avx512f")) {
        run_dp_512();
        run_sp_512();
        PHASE("masked", 16 * N, 128 * N, masked((void *)a, 0x1f));
    }
    return MPI_Finalize();
}
