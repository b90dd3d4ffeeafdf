/*
 * Loops that could be vectorised or threaded. With -DVECTORS or -DTHREADS they are. It prints the
 * seconds of each one's shortest round, which other processes disturb least.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define PRAGMA(words) _Pragma(#words)
#if defined VECTORS
#define CHANGED(clauses) PRAGMA(omp simd clauses)
#elif defined THREADS
#define CHANGED(clauses) PRAGMA(omp parallel for clauses)
#else
#define CHANGED(clauses)
#endif

#define ANY __attribute__((unused))
#define KERNEL(name)                                                                         \
    __attribute__((noinline)) void name(long n, ANY double *a, ANY double *b, ANY double *c, \
                                        ANY const int *index)

/* Doubles in each array. */
enum {
    IN_L1 = 1 << 10,
    IN_L2 = 1 << 14,
    IN_L3 = 1 << 18,
    IN_DRAM = 1 << 24,
};
double result;

KERNEL(triad)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = b[i] + 0.5 * c[i];
}

KERNEL(stream)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = b[i] - 0.25 * c[i];
}

KERNEL(dot)
{
    double sum = 0;
    CHANGED(reduction(+ : sum))
    for (long i = 0; i < n; i++)
        sum += b[i] * c[i];
    result = sum;
}

KERNEL(long_sum)
{
    double sum = 0;
    CHANGED(reduction(+ : sum))
    for (long i = 0; i < n; i++)
        sum += b[i] * b[i];
    result = sum;
}

KERNEL(polynomial)
{
    CHANGED()
    for (long i = 0; i < n; i++) {
        double x = b[i];
        a[i] =
            1 + x * (0.5 + x * (0.3 + x * (0.25 + x * (0.2 + x * (0.16 + x * (0.14 + x * 0.12))))));
    }
}

KERNEL(stencil)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = 0.25 * (b[i] + b[i + 2]) + 0.5 * b[i + 1];
}

KERNEL(quotient)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = b[i] / (1 + c[i]);
}

KERNEL(distance)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = sqrt(b[i] * b[i] + c[i] * c[i]);
}

KERNEL(gather)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = 0.5 * b[index[i] & (n - 1)] + c[i];
}

KERNEL(potential)
{
    double energy = 0;
    CHANGED(reduction(+ : energy))
    for (long i = 0; i < n; i++) {
        double inverse = 1 / (b[i] * b[i] + c[i] * c[i]), sixth = inverse * inverse * inverse;
        a[i] = sixth * (48 * sixth - 24) * inverse;
        energy += 4 * sixth * (sixth - 1);
    }
    result = energy;
}

/* The constants for vectors were chosen without these ten. */

KERNEL(scale)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = 1.5 * b[i];
}

KERNEL(update)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] += 1e-9 * b[i];
}

KERNEL(variance)
{
    double sum = 0, squares = 0;
    CHANGED(reduction(+ : sum, squares))
    for (long i = 0; i < n; i++) {
        sum += b[i];
        squares += b[i] * b[i];
    }
    result = squares - sum;
}

KERNEL(largest)
{
    double most = 0;
    CHANGED(reduction(max : most))
    for (long i = 0; i < n; i++)
        most = b[i] - c[i] > most ? b[i] - c[i] : most;
    result = most;
}

KERNEL(filter)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = 0.1 * b[i] + 0.2 * b[i + 1] + 0.4 * b[i + 2] + 0.25 * b[i + 3] + 0.05 * b[i + 4];
}

KERNEL(singles)
{
    float *out = (float *)a;
    CHANGED()
    for (long i = 0; i < n; i++) {
        float x = (float)(index[i] & 255) * 0.01F;
        out[i] = 1 + x * (0.5F + x * (0.3F + x * (0.25F + x * 0.2F)));
    }
}

KERNEL(gravity)
{
    double force = 0;
    CHANGED(reduction(+ : force))
    for (long i = 0; i < n; i++) {
        double square = b[i] * b[i] + c[i] * c[i] + 0.01;
        force += b[i] / (square * sqrt(square));
    }
    result = force;
}

KERNEL(flux)
{
    CHANGED()
    for (long i = 0; i < n; i++) {
        double left = b[i] * c[i], right = b[i + 1] * c[i + 1];
        a[i] = 0.5 * (left + right) - 0.25 * (c[i] + c[i + 1]) * (b[i + 1] - b[i]);
    }
}

KERNEL(rational)
{
    CHANGED()
    for (long i = 0; i < n; i++)
        a[i] = b[i] * (27 + b[i] * b[i]) / (27 + 9 * b[i] * b[i]);
}

KERNEL(sparse_dot)
{
    double sum = 0;
    CHANGED(reduction(+ : sum))
    for (long i = 0; i < n; i++)
        sum += c[i] * b[index[i] & 1023];
    result = sum;
}

static double *filled(void)
{
    static int made;
    /* Arrays that begin alike in their pages would take each other's places in the caches. */
    double *array = (double *)aligned_alloc(4096, (IN_DRAM + 512) * sizeof(double)) + 136 * made++;
    for (long i = 0; i < IN_DRAM + 4; i++)
        array[i] = 1 + i % 16 / 16.0;
    return array;
}

int main(int argc, char **argv)
{
#define CASE(name, for_vectors, for_threads) \
    {                                        \
#name, name,                         \
        {                                    \
            for_vectors, for_threads         \
        }                                    \
    }
    static const struct {
        const char *name;
        void (*run)(long, double *, double *, double *, const int *);
        long counts[2];
    } cases[] = {CASE(triad, IN_L1, IN_L3),      CASE(stream, IN_DRAM, IN_DRAM),
                 CASE(dot, IN_L1, IN_L3),        CASE(long_sum, IN_DRAM, IN_DRAM),
                 CASE(polynomial, IN_L1, IN_L2), CASE(stencil, IN_L2, IN_L3),
                 CASE(quotient, IN_L2, IN_L2),   CASE(distance, IN_L2, IN_L3),
                 CASE(gather, IN_L2, IN_L3),     CASE(potential, IN_L2, IN_L1),
                 CASE(scale, IN_L3, IN_DRAM),    CASE(update, IN_DRAM, IN_L3),
                 CASE(variance, IN_L2, IN_L3),   CASE(largest, IN_L3, IN_L2),
                 CASE(filter, IN_L1, IN_L3),     CASE(singles, IN_L2, IN_L3),
                 CASE(gravity, IN_L1, IN_L2),    CASE(flux, IN_L3, IN_DRAM),
                 CASE(rational, IN_DRAM, IN_L2), CASE(sparse_dot, IN_L2, IN_L3)};
    MPI_Init(&argc, &argv);
    int sizes = atoi(argv[1]);
    double seconds = atof(argv[2]), *a = filled(), *b = filled(), *c = filled();
    int *index = malloc(IN_L3 * sizeof(*index));
    for (long i = 0; i < IN_L3; i++)
        index[i] = rand();

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        long count = cases[i].counts[sizes];
        double shortest = INFINITY;
        for (double now, end = MPI_Wtime() + seconds; (now = MPI_Wtime()) < end;) {
            for (long done = 0; done < 4 * IN_L3; done += count)
                cases[i].run(count, a, b, c, index);
            shortest = fmin(shortest, MPI_Wtime() - now);
            MPI_Barrier(MPI_COMM_WORLD);
        }
        printf("%s %g\n", cases[i].name, shortest);
    }
    return MPI_Finalize();
}
