/*
 * Conjugate gradients for Poisson's equation on a cube, which is cut into one slab for each rank.
 *
 *     mpirun -np 2 -x LD_PRELOAD=libmproof.so ./cg [--size N] [--iterations N]
 *                                                  [--imbalance X] [--strided]
 *
 * Two options put in faults for the profiler to find. --imbalance gives rank 0 X times the slab of
 * each other rank, and --strided nests the stencil's loops in the wrong order.
 */
#include <getopt.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <mproof.h>

struct options {
    long size, iterations;
    double imbalance;
    bool strided;
};

/* Vectors have a border all round: zeros at the cube's faces, and halos between slabs. */
struct slab {
    long size, planes;
    long row, plane; /* distances between neighbours */
    int below, above;
};

static bool parse_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {{"size", required_argument, NULL, 'n'},
                                          {"iterations", required_argument, NULL, 'i'},
                                          {"imbalance", required_argument, NULL, 'x'},
                                          {"strided", no_argument, NULL, 's'},
                                          {0}};
    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        char *rest = "";
        if (letter == 'n')
            options->size = strtol(optarg, &rest, 10);
        else if (letter == 'i')
            options->iterations = strtol(optarg, &rest, 10);
        else if (letter == 'x')
            options->imbalance = strtod(optarg, &rest);
        else if (letter == 's')
            options->strided = true;
        if (letter == '?' || *rest)
            return false;
    }
    return optind == argc && options->size > 0 && options->size <= 10000 &&
           options->iterations > 0 && options->imbalance >= 1 && isfinite(options->imbalance);
}

/* Every rank gets one plane, and the rest go by weight. */
static long first_plane(const struct options *options, int rank, int ranks)
{
    double share = rank ? (options->imbalance + rank - 1) / (options->imbalance + ranks - 1) : 0;
    return rank + lround(share * (double)(options->size - ranks));
}

static struct slab cut_slab(const struct options *options, int rank, int ranks)
{
    long row = options->size + 2;
    return (struct slab){
        .size = options->size,
        .planes = first_plane(options, rank + 1, ranks) - first_plane(options, rank, ranks),
        .row = row,
        .plane = row * row,
        .below = rank > 0 ? rank - 1 : MPI_PROC_NULL,
        .above = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL,
    };
}

/* Writing every element maps the pages now, not during the first iteration. */
static double *new_vector(const struct slab *slab, double value)
{
    double *vector = calloc((slab->planes + 2) * slab->plane, sizeof(double));
    if (!vector) {
        fprintf(stderr, "cg: out of memory\n");
        exit(EXIT_FAILURE);
    }
    for (long z = 1; z <= slab->planes; z++)
        for (long y = 1; y <= slab->size; y++)
            for (long x = 1; x <= slab->size; x++)
                vector[z * slab->plane + y * slab->row + x] = value;
    return vector;
}

static void exchange_halos(const struct slab *slab, double *vector)
{
    int count = (int)slab->plane;
    double *top = vector + slab->planes * count;
    MPI_Sendrecv(top, count, MPI_DOUBLE, slab->above, 0, vector, count, MPI_DOUBLE, slab->below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(vector + count, count, MPI_DOUBLE, slab->below, 1, top + count, count, MPI_DOUBLE,
                 slab->above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static inline double stencil(const double *at, long row, long plane)
{
    return 6 * at[0] - at[-1] - at[1] - at[-row] - at[row] - at[-plane] - at[plane];
}

/* The kernels are kept out of line so that the profile shows each under its own name. */
#define KERNEL static __attribute__((noinline))

KERNEL void laplace(const struct slab *slab, const double *restrict in, double *restrict out)
{
    const long size = slab->size, row = slab->row, plane = slab->plane;
    for (long z = 1; z <= slab->planes; z++)
        for (long y = 1; y <= size; y++) {
            const long start = z * plane + y * row;
#pragma omp simd
            for (long x = 1; x <= size; x++)
                out[start + x] = stencil(in + start + x, row, plane);
        }
}

KERNEL void laplace_strided(const struct slab *slab, const double *in, double *out)
{
    const long size = slab->size, row = slab->row, plane = slab->plane;
    for (long x = 1; x <= size; x++)
        for (long z = 1; z <= slab->planes; z++)
            for (long y = 1; y <= size; y++) {
                const long at = z * plane + y * row + x;
                out[at] = stencil(in + at, row, plane);
            }
}

KERNEL double local_dot(const struct slab *slab, const double *a, const double *b)
{
    const long end = (slab->planes + 1) * slab->plane;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long i = slab->plane; i < end; i++)
        sum += a[i] * b[i];
    return sum;
}

/* y = a x + b y */
KERNEL void combine(const struct slab *slab, double a, const double *restrict x, double b,
                    double *restrict y)
{
    const long end = (slab->planes + 1) * slab->plane;
#pragma omp simd
    for (long i = slab->plane; i < end; i++)
        y[i] = a * x[i] + b * y[i];
}

static double dot(const struct slab *slab, const double *a, const double *b)
{
    mproof_phase_begin("dot");
    double sum = local_dot(slab, a, b);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    mproof_phase_end("dot");
    return sum;
}

static void multiply(const struct slab *slab, bool strided, double *in, double *out)
{
    mproof_phase_begin("halo");
    exchange_halos(slab, in);
    mproof_phase_end("halo");
    mproof_phase_begin("stencil");
    (strided ? laplace_strided : laplace)(slab, in, out);
    mproof_phase_end("stencil");
}

static void update(const struct slab *slab, double a, const double *x, double b, double *y)
{
    mproof_phase_begin("update");
    combine(slab, a, x, b, y);
    mproof_phase_end("update");
}

/* The right-hand side is made so that the solution is 1 everywhere. */
static void solve(const struct slab *slab, const struct options *options, bool speaks)
{
    mproof_phase_begin("setup");
    double *exact = new_vector(slab, 1), *solution = new_vector(slab, 0);
    double *residual = new_vector(slab, 0), *direction = new_vector(slab, 0);
    double *product = new_vector(slab, 0);
    exchange_halos(slab, exact);
    laplace(slab, exact, residual);
    combine(slab, 1, residual, 0, direction);
    mproof_phase_end("setup");

    const double started = MPI_Wtime(), first_norm = dot(slab, residual, residual);
    double norm = first_norm;
    long done = 0;
    for (; done < options->iterations && norm > 1e-24 * first_norm; done++) {
        multiply(slab, options->strided, direction, product);
        double step = norm / dot(slab, direction, product), previous_norm = norm;
        update(slab, step, direction, 1, solution);
        update(slab, -step, product, 1, residual);
        norm = dot(slab, residual, residual);
        update(slab, 1, residual, norm / previous_norm, direction);
    }
    const double seconds = MPI_Wtime() - started;

    update(slab, -1, exact, 1, solution);
    double error = sqrt(dot(slab, solution, solution) / pow((double)slab->size, 3));
    if (speaks)
        printf("cg: %ld iterations in %.2f s, residual %.3e, error %.3e\n", done, seconds,
               sqrt(norm / first_norm), error);
    free(exact);
    free(solution);
    free(residual);
    free(direction);
    free(product);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    struct options options = {.size = 224, .iterations = 60, .imbalance = 1};
    bool usable = parse_options(argc, argv, &options) && options.size >= ranks;
    if (usable) {
        struct slab slab = cut_slab(&options, rank, ranks);
        solve(&slab, &options, rank == 0);
    } else if (rank == 0) {
        fprintf(stderr, "usage: cg [--size N] [--iterations N] [--imbalance X] [--strided]\n"
                        "The size is at least the number of ranks, and X at least 1.\n");
    }
    MPI_Finalize();
    return usable ? EXIT_SUCCESS : 2;
}
