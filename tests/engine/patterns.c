/*
 * Access patterns whose memory traffic is known by arithmetic, each a phase.
 * Usage: patterns CACHE_BYTES SECONDS [PATTERN...]. Prints "phase read_bytes written_bytes".
 */
#include <mpi.h>
#include <mproof.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <immintrin.h>

#define KERNEL __attribute__((noipa)) static

struct bytes {
    double read, written;
};

static long cache, n; /* in doubles; each array holds n, which is four caches */
static double *a, *b, *c;
static int *columns;
static volatile double sink;

KERNEL void triad_of(long count)
{
    for (long i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
}

KERNEL struct bytes triad(void)
{
    triad_of(n);
    return (struct bytes){24.0 * n, 8.0 * n};
}

KERNEL struct bytes just_beyond(void)
{
    triad_of(cache / 2);
    return (struct bytes){12.0 * cache, 4.0 * cache};
}

KERNEL struct bytes just_fits(void)
{
    triad_of(cache / 4);
    return (struct bytes){0, 0};
}

KERNEL struct bytes fits(void)
{
    triad_of(cache / 64);
    return (struct bytes){0, 0};
}

/* One routine on large and on small data, with no phase to tell them apart. */
KERNEL struct bytes both_sizes(void)
{
    triad_of(n);
    for (int i = 0; i < 2048; i++)
        triad_of(n / 1024);
    return (struct bytes){24.0 * n, 8.0 * n};
}

KERNEL double sum_of(const double *from, long count)
{
    double total = 0;
    for (long i = 0; i < count; i++)
        total += from[i];
    return total;
}

/* Neither by the length of its loop nor by its speed does the routine show which data it has. */
KERNEL struct bytes both_places(void)
{
    const long block = 4096;
    for (long i = 0; i < 3 * n; i += block)
        sink = sum_of(a, block);
    for (long i = 0; i + block <= 2 * n; i += block)
        sink = sum_of(b + i, block);
    return (struct bytes){16.0 * n, 0};
}

KERNEL struct bytes sum(void)
{
    sink = sum_of(a, n);
    return (struct bytes){8.0 * n, 0};
}

KERNEL struct bytes in_place(void)
{
    for (long i = 0; i < n; i++)
        a[i] = 0.5 * a[i] + 1;
    return (struct bytes){8.0 * n, 8.0 * n};
}

KERNEL struct bytes strided(void)
{
    for (long i = 0; i < n; i += 16)
        a[i] = b[i] + c[i];
    return (struct bytes){12.0 * n, 4.0 * n};
}

KERNEL struct bytes random_reads(void)
{
    static uint64_t state = 1;
    double total = 0;
    for (long i = 0; i < n / 16; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        total += a[(state >> 32) * n >> 32];
    }
    sink = total;
    return (struct bytes){64.0 * n / 16 * (1 - (double)cache / n), 0};
}

KERNEL void stencil_of(long width)
{
    for (long j = 1; j < n / width - 1; j++)
        for (long i = j * width + 1; i < (j + 1) * width - 1; i++)
            a[i] = 0.25 * (b[i - 1] + b[i + 1] + b[i - width] + b[i + width]);
}

KERNEL struct bytes stencil(void)
{
    stencil_of(2000);
    return (struct bytes){16.0 * n, 8.0 * n};
}

/* Three rows do not fit, so each comes from memory three times. */
KERNEL struct bytes wide_stencil(void)
{
    long width = cache / 2, points = n - 2 * width;
    stencil_of(width);
    return (struct bytes){32.0 * points, 8.0 * points};
}

KERNEL struct bytes sparse(void)
{
    long rows = n / 8;
    for (long row = 0; row < rows; row++) {
        double total = 0;
        for (long k = 8 * row; k < 8 * row + 8; k++)
            total += c[k] * b[columns[k]];
        a[row] = total;
    }
    return (struct bytes){(8 * 12 + 16.0) * rows, 8.0 * rows};
}

KERNEL struct bytes streaming(void)
{
    for (long i = 0; i < n; i += 2)
        _mm_stream_pd(a + i, _mm_load_pd(b + i));
    return (struct bytes){8.0 * n, 8.0 * n};
}

KERNEL struct bytes string(void)
{
    void *to = a, *from = b;
    long count = n;
    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    return (struct bytes){8.0 * n, 8.0 * n};
}

__attribute__((target("avx2"))) KERNEL struct bytes gather(void)
{
    __m256d total = _mm256_setzero_pd();
    for (int i = 0; i < n; i += 64)
        total += _mm256_i32gather_pd(b, _mm_setr_epi32(i, i + 16, i + 32, i + 48), 8);
    sink = total[0];
    return (struct bytes){4.0 * n, 0};
}

#define PATTERN(name) \
    {                 \
#name, name   \
    }
static const struct {
    const char *name;
    struct bytes (*run)(void);
} patterns[] = {
    PATTERN(triad),       PATTERN(fits),         PATTERN(just_beyond), PATTERN(just_fits),
    PATTERN(sum),         PATTERN(in_place),     PATTERN(strided),     PATTERN(random_reads),
    PATTERN(stencil),     PATTERN(wide_stencil), PATTERN(sparse),      PATTERN(both_sizes),
    PATTERN(both_places), PATTERN(streaming),    PATTERN(string),      PATTERN(gather),
};

static void run(int pattern, double seconds)
{
    const char *name = patterns[pattern].name;
    struct bytes total = {0, 0};
    patterns[pattern].run();
    mproof_phase_begin(name);
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {
        struct bytes once = patterns[pattern].run();
        total.read += once.read;
        total.written += once.written;
    }
    mproof_phase_end(name);
    printf("%s %.0f %.0f\n", name, total.read, total.written);
}

int main(int argc, char **argv)
{
    cache = strtol(argv[1], NULL, 10) / 8;
    n = 4 * cache;
    a = aligned_alloc(64, 3 * n * sizeof(*a));
    b = a + n;
    c = b + n;
    columns = malloc(n * sizeof(*columns));
    for (long i = 0; i < n; i++) {
        a[i] = b[i] = c[i] = 1;
        columns[i] = (int)(i / 8 + i % 8 * 50);
    }
    MPI_Init(&argc, &argv);
    for (int pattern = 0; pattern < (int)(sizeof(patterns) / sizeof(*patterns)); pattern++) {
        int wanted = argc == 3;
        for (int i = 3; i < argc; i++)
            wanted |= !strcmp(argv[i], patterns[pattern].name);
        if (wanted && (patterns[pattern].run != gather || __builtin_cpu_supports("avx2")))
            run(pattern, strtod(argv[2], NULL));
    }
    return MPI_Finalize();
}
