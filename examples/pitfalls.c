/*
 * A small program for each kind of advice that mproof gives, and its repair.
 *
 *     mpirun -np 2 -x LD_PRELOAD=libmproof.so ./pitfalls NAME [repaired]
 *
 * The names are in the table at the end. Run thread_imbalance on one rank with --bind-to none.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <mproof.h>

#define KERNEL static __attribute__((noinline))

/* Built for several widths of vectors, of which the widest that the CPU has is used. */
#ifdef __x86_64__
#define WIDE_KERNEL static __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDE_KERNEL KERNEL
#endif

enum {
    SMALL = 1024,       /* doubles that stay in the first-level cache */
    LARGE = 1024 << 14, /* and 128 MiB of them, which stay in none */
};

static int rank, ranks;

static double *ones(long count)
{
    const long cache_line = 64;
    double *array = aligned_alloc(cache_line, count * sizeof(*array));
    if (!array) {
        fprintf(stderr, "pitfalls: out of memory\n");
        exit(EXIT_FAILURE);
    }
    for (long i = 0; i < count; i++)
        array[i] = 1;
    return array;
}

WIDE_KERNEL void relax(long count, double *values)
{
#pragma omp simd
    for (long i = 0; i < count; i++)
        values[i] = 0.5 * values[i] + 0.5;
}

/* Many sweeps over one large array. The repair finishes a block while it is in the cache. */
static void memory_bound(bool repaired)
{
    double *values = ones(LARGE);
    const long block = repaired ? SMALL : LARGE;
    for (long start = 0; start < LARGE; start += block)
        for (int sweep = 0; sweep < 100; sweep++)
            relax(block, values + start);
    free(values);
}

struct particle {
    double x, y, z, vx, vy, vz, mass, charge;
};

KERNEL void shift_particles(long count, struct particle *particles)
{
    for (long i = 0; i < count; i++)
        particles[i].x = 0.5 * particles[i].x + 0.5;
}

/* An array of structures, of which one member is used. The repair is a structure of arrays. */
static void strided_access(bool repaired)
{
    const long count = LARGE * sizeof(double) / sizeof(struct particle);
    double *memory = ones(LARGE);
    for (int step = 0; step < 100; step++) {
        if (repaired)
            relax(count, memory);
        else
            shift_particles(count, (struct particle *)memory);
    }
    free(memory);
}

static inline double polynomial(double x)
{
    return ((0.125 * x + 0.125) * x + 0.25) * x + 0.5;
}

KERNEL void evaluate_one_by_one(long count, double *out, const double *in)
{
    for (long i = 0; i < count; i++)
        out[i] = polynomial(((const volatile double *)in)[i]);
}

WIDE_KERNEL void evaluate_in_vectors(long count, double *out, const double *in)
{
#pragma omp simd
    for (long i = 0; i < count; i++)
        out[i] = polynomial(in[i]);
}

KERNEL void evaluate_in_narrow_vectors(long count, double *out, const double *in)
{
#pragma omp simd
    for (long i = 0; i < count; i++)
        out[i] = polynomial(in[i]);
}

static void evaluate(long times, void kernel(long, double *, const double *))
{
    double *out = ones(SMALL), *in = ones(SMALL);
    for (long time = 0; time < times; time++)
        kernel(SMALL, out, in);
    free(in);
    free(out);
}

/* A loop that the compiler may not vectorise, here because of a volatile. */
static void scalar(bool repaired)
{
    evaluate(400000, repaired ? evaluate_in_vectors : evaluate_one_by_one);
}

/* A compiler that is told nothing of the CPU uses the vectors that every x86-64 has: 128 bits. */
static void narrow_vectors(bool repaired)
{
    evaluate(1000000, repaired ? evaluate_in_vectors : evaluate_in_narrow_vectors);
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx512f"))) KERNEL void relax_lanes(long count, double *values,
                                                           __mmask8 lanes)
{
    const __m512d half = _mm512_set1_pd(0.5);
    for (long i = 0; i < count; i += 8)
        _mm512_storeu_pd(&values[i],
                         _mm512_maskz_fmadd_pd(lanes, _mm512_loadu_pd(&values[i]), half, half));
}

/* One value in eight takes part. The repair packs those together. It needs AVX-512. */
static void masked_lanes(bool repaired)
{
    double *values = ones(SMALL);
    for (int step = 0; step < 4000000; step++)
        relax_lanes(repaired ? SMALL / 8 : SMALL, values, repaired ? 0xff : 1);
    free(values);
}

/* Spelt out, since compilers gather only when they tune for certain CPUs. It needs AVX2. */
__attribute__((target("avx2"))) KERNEL void look_up(long count, double *out, const double *table,
                                                    const int *indices)
{
    for (long i = 0; i < count; i += 4) {
        __m256d found = _mm256_i32gather_pd(table, _mm_loadu_si128((const __m128i *)&indices[i]),
                                            sizeof(double));
        _mm256_storeu_pd(&out[i], _mm256_add_pd(_mm256_loadu_pd(&out[i]), found));
    }
}
#else
KERNEL void look_up(long count, double *out, const double *table, const int *indices)
{
    for (long i = 0; i < count; i++)
        out[i] += table[indices[i]];
}
#endif

WIDE_KERNEL void add(long count, double *out, const double *in)
{
#pragma omp simd
    for (long i = 0; i < count; i++)
        out[i] += in[i];
}

/* The same entries of a table are looked up at every step. The repair lines them up once. */
static void gathers(bool repaired)
{
    double *out = ones(SMALL), *table = ones(SMALL), *lined_up = ones(SMALL);
    int indices[SMALL];
    for (int i = 0; i < SMALL; i++)
        indices[i] = i * 389 % SMALL;
    look_up(SMALL, lined_up, table, indices);
    for (int step = 0; step < 400000; step++) {
        if (repaired)
            add(SMALL, out, lined_up);
        else
            look_up(SMALL, out, table, indices);
    }
    free(lined_up);
    free(table);
    free(out);
}

struct share {
    int worker, workers;
    bool dealt_in_turn;
};

/* Row i of a triangular matrix costs i. Of two blocks of rows, the second has three times the work.
 */
static void *work_on_triangle(void *argument)
{
    const struct share *share = argument;
    const int rows = 1600;
    for (int row = 0; row < rows; row++) {
        int owner = share->dealt_in_turn ? row % share->workers : row * share->workers / rows;
        if (owner == share->worker)
            evaluate(row, evaluate_in_vectors);
    }
    return NULL;
}

/* The repair deals the rows out in turn. */
static void imbalance(bool repaired)
{
    mproof_phase_begin("square");
    evaluate(200000, evaluate_in_vectors);
    mproof_phase_end("square");
    mproof_phase_begin("triangle");
    work_on_triangle(&(struct share){rank, ranks, repaired});
    mproof_phase_end("triangle");
}

static void thread_imbalance(bool repaired)
{
    pthread_t helper;
    if (pthread_create(&helper, NULL, work_on_triangle, &(struct share){0, 2, repaired}) != 0)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    work_on_triangle(&(struct share){1, 2, repaired});
    pthread_join(helper, NULL);
}

/* Stands for work that takes this long on any machine. */
static void work_for(double seconds)
{
    for (const double started = MPI_Wtime(); MPI_Wtime() - started < seconds;)
        evaluate(1000, evaluate_in_vectors);
}

/* Each rank sends what the next needs only after its own work. The repair sends it first. */
static void waiting(bool repaired)
{
    const int previous = rank ? rank - 1 : MPI_PROC_NULL;
    const int next = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    for (int step = 0, edge = 0; step < 5; step++) {
        MPI_Recv(&edge, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (repaired)
            MPI_Send(&edge, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
        work_for(0.04);
        if (!repaired)
            MPI_Send(&edge, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Each value is summed in a call of its own. The repair sums them all in one. */
static void messages(bool repaired)
{
    double *values = ones(SMALL), *sums = ones(SMALL);
    const int batch = repaired ? SMALL : 1;
    for (int step = 0; step < 400; step++) {
        evaluate(500, evaluate_in_vectors);
        for (int first = 0; first < SMALL; first += batch)
            MPI_Allreduce(values + first, sums + first, batch, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    free(sums);
    free(values);
}

/* Run it with one rank on each node. The last stands for a node that something else holds up. */
static void slow_node(bool repaired)
{
    for (int step = 0; step < 5; step++) {
        const clock_t started = clock();
        evaluate(400000, evaluate_in_vectors);
        if (rank == ranks - 1 && !repaired)
            for (const clock_t end = clock() + (clock() - started); clock() < end;)
                continue;
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The state is printed at every step. The repair prints it once. */
static void file_io(bool repaired)
{
    double *values = ones(SMALL);
    FILE *file = tmpfile();
    for (int step = 0; file && step < 1000; step++) {
        evaluate(2000, evaluate_in_vectors);
        for (int i = 0; i < SMALL && (!repaired || !step); i++)
            fprintf(file, "%d %.17g\n", i, values[i] / (step + 3));
    }
    if (!file || fclose(file) != 0)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    free(values);
}

/* A large scratch array goes back to the system after every step. The repair keeps it. */
static void page_faults(bool repaired)
{
    const long count = LARGE / 2, used = LARGE / 16;
    double *scratch = NULL;
    for (int step = 0; step < 100; step++) {
        if (!scratch || !repaired) {
            free(scratch);
            scratch = calloc(count, sizeof(*scratch));
        }
        if (scratch)
            relax(used, scratch);
        evaluate(20000, evaluate_in_vectors);
    }
    free(scratch);
}

/* Each step begins by giving another program time to deliver its input, which is long there. */
static void sleeping(bool repaired)
{
    for (int step = 0; step < 10; step++) {
        if (!repaired)
            nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        evaluate(200000, evaluate_in_vectors);
    }
}

#define PITFALL(name) \
    {                 \
#name, name   \
    }
static const struct {
    const char *name;
    void (*run)(bool repaired);
} pitfalls[] = {
    PITFALL(memory_bound),   PITFALL(strided_access),   PITFALL(scalar),      PITFALL(gathers),
    PITFALL(imbalance),      PITFALL(thread_imbalance), PITFALL(waiting),     PITFALL(messages),
    PITFALL(slow_node),      PITFALL(file_io),          PITFALL(page_faults), PITFALL(sleeping),
    PITFALL(narrow_vectors),
#ifdef __x86_64__
    PITFALL(masked_lanes),
#endif
};

int main(int argc, char **argv)
{
    const size_t count = sizeof(pitfalls) / sizeof(*pitfalls);
    size_t chosen = 0;
    while (argc > 1 && chosen < count && strcmp(argv[1], pitfalls[chosen].name) != 0)
        chosen++;
    const bool repaired = argc == 3 && !strcmp(argv[2], "repaired");
    if (chosen == count || argc != 2 + repaired) {
        fputs("usage: pitfalls NAME [repaired]\nnames:", stderr);
        for (size_t i = 0; i < count; i++)
            fprintf(stderr, " %s", pitfalls[i].name);
        fputc('\n', stderr);
        return 2;
    }

    int granted;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    mproof_phase_begin(pitfalls[chosen].name);
    pitfalls[chosen].run(repaired);
    MPI_Barrier(MPI_COMM_WORLD);
    mproof_phase_end(pitfalls[chosen].name);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
