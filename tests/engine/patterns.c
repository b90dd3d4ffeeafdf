/*
 * Access patterns whose memory traffic is known by arithmetic, each a phase.
 * Usage: patterns CACHE_BYTES SECONDS [PATTERN...]. Prints "phase read_bytes written_bytes".
 * The seconds only set the number of rounds, so that the work is the same on a busy machine.
 * Without names it runs all patterns up to `gather`.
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

/* One sample of the lines cannot tell these two apart. */
KERNEL struct bytes barely_beyond(void)
{
    long count = cache + cache / 100;
    sink = sum_of(a, count);
    return (struct bytes){8.0 * count, 0};
}

KERNEL struct bytes barely_fits(void)
{
    sink = sum_of(a, cache - cache / 100);
    return (struct bytes){0, 0};
}

/* Like a factorisation, it works on less and less, until that fits. */
KERNEL struct bytes shrinking(void)
{
    struct bytes total = {0, 0};
    for (long count = cache; count > 0; count -= cache / 512) {
        triad_of(count);
        total.read += 3 * count > cache ? 24.0 * count : 0;
        total.written += 3 * count > cache ? 8.0 * count : 0;
    }
    return total;
}

static void read_in_two_threads(long apart)
{
#pragma omp parallel for num_threads(2)
    for (int thread = 0; thread < 2; thread++)
        for (int i = 0; i < 10; i++)
            sink = sum_of(a + thread * apart, cache * 5 / 8);
}

KERNEL struct bytes shared_table(void)
{
    read_in_two_threads(0);
    return (struct bytes){0, 0};
}

/* Each step is a phase of its own, far too short and too many to have a window each. */
static void run_steps(int steps)
{
    const long block = 4096;
    for (int step = 0; step < steps; step++) {
        char name[32];
        snprintf(name, sizeof(name), "step_%d", step);
        mproof_phase_begin(name);
        for (long i = 0; i < 6 * n; i += block)
            sink = sum_of(step % 2 ? c : a + i % (2 * n), block);
        mproof_phase_end(name);
        printf("%s %ld 0\n", name, step % 2 ? 8 * block : 48 * n);
    }
}

#define PATTERN(name, rounds) \
    {                         \
#name, name, rounds   \
    }
static const struct pattern {
    const char *name;
    struct bytes (*run)(void);
    double rounds; /* in a second or a few, for a cache of 4 MiB */
} patterns[] = {
    PATTERN(triad, 600),
    PATTERN(fits, 200000),
    PATTERN(just_beyond, 8000),
    PATTERN(just_fits, 15000),
    PATTERN(sum, 500),
    PATTERN(in_place, 3000),
    PATTERN(strided, 1800),
    PATTERN(random_reads, 3000),
    PATTERN(stencil, 700),
    PATTERN(wide_stencil, 1200),
    PATTERN(sparse, 700),
    PATTERN(both_sizes, 2000),
    PATTERN(both_places, 400),
    PATTERN(streaming, 2300),
    PATTERN(string, 2400),
    PATTERN(gather, 4500),
    PATTERN(barely_beyond, 2000),
    PATTERN(barely_fits, 2000),
    PATTERN(shrinking, 10),
    PATTERN(shared_table, 300),
};

static void run(const struct pattern *pattern, double length)
{
    if (pattern->run == gather && !__builtin_cpu_supports("avx2"))
        return;
    struct bytes total = {0, 0};
    pattern->run();
    mproof_phase_begin(pattern->name);
    for (int round = 0; round < length * pattern->rounds; round++) {
        struct bytes once = pattern->run();
        total.read += once.read;
        total.written += once.written;
    }
    mproof_phase_end(pattern->name);
    printf("%s %.0f %.0f\n", pattern->name, total.read, total.written);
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
    double length = strtod(argv[2], NULL) * (4 << 20) / (8.0 * cache);
    for (int i = 0; argc == 3 && (!i || patterns[i - 1].run != gather); i++)
        run(&patterns[i], length);
    for (int word = 3; word < argc; word++) {
        if (!strcmp(argv[word], "steps"))
            run_steps((int)(100 * length));
        for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++)
            if (!strcmp(argv[word], patterns[i].name))
                run(&patterns[i], length);
    }
    return MPI_Finalize();
}
