/* The engine's worst cases. Prints the seconds that each takes. */
#include <mpi.h>
#include <stdio.h>

enum {
    N = 1024
};
static _Alignas(64) double a[N], b[N], c[N];

#define TRIAD(name, ...)                                                                      \
    __attribute__((noipa, __VA_ARGS__)) static void name(double *restrict x, const double *y, \
                                                         const double *z, long n)             \
    {                                                                                         \
        for (long i = 0; i < n; i++)                                                          \
            x[i] = y[i] + 3 * z[i];                                                           \
    }
TRIAD(scalar_triad, optimize("no-tree-vectorize"))
TRIAD(vector_triad, hot)

__attribute__((noipa)) static long leaf(long value)
{
    return value * 3 + 1;
}

__attribute__((noipa)) static long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + leaf(fibonacci(n - 2));
}

#define TIME(name, repeats, statement)                      \
    do {                                                    \
        double start = MPI_Wtime();                         \
        for (long repeat = 0; repeat < (repeats); repeat++) \
            statement;                                      \
        printf("%s: %f\n", name, MPI_Wtime() - start);      \
    } while (0)

int main(int argc, char **argv)
{
    long (*volatile pointer)(long) = leaf;
    long value = 0;
    MPI_Init(&argc, &argv);
    TIME("triad in L1, scalar", 1500000, scalar_triad(a, b, c, N));
    TIME("triad in L1, widest vectors", 8000000, vector_triad(a, b, c, N));
    TIME("leaf calls", 300000000, value = leaf(value));
    TIME("leaf calls through a pointer", 200000000, value = pointer(value));
    TIME("recursion", 200, value += fibonacci(28));
    MPI_Finalize();
    return value == 1;
}
