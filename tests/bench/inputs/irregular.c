/*
 * Steps whose work follows a pattern, and the FLOPs that arithmetic gives for them.
 * Usage: irregular PATTERN STEPS
 *
 * Every step ends at the same call site, so the site says nothing of the work before it. In each
 * pattern the mean step takes about as long as MEAN_SWEEPS sweeps.
 */
#include <err.h>
#include <mpi.h>
#include <mproof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELLS = 2048,
    MEAN_SWEEPS = 1000
};

static double field[CELLS];
static unsigned long keys[CELLS];
static long step, steps, flops;

__attribute__((noipa)) static void relax(long sweeps)
{
    for (long sweep = 0; sweep < sweeps; sweep++) {
        for (int i = 0; i < CELLS; i++)
            field[i] = 0.5 * field[i] + 1;
        __asm__ volatile("" ::: "memory"); /* Keeps the compiler from joining sweeps. */
    }
    flops += 2L * CELLS * sweeps;
}

/* Has another rate than relax(), so that its FLOPs do not follow from its time. */
__attribute__((noipa)) static void refine(long sweeps)
{
    for (long sweep = 0; sweep < sweeps; sweep++) {
        for (int i = 0; i < CELLS; i++)
            field[i] = (0.125 * field[i] + 0.25) * field[i] + 1;
        __asm__ volatile("" ::: "memory");
    }
    flops += 4L * CELLS * sweeps;
}

__attribute__((noipa)) static void scramble(long sweeps)
{
    for (long sweep = 0; sweep < sweeps; sweep++) {
        for (int i = 0; i < CELLS; i++)
            keys[i] = (keys[i] >> 1) + 12345;
        __asm__ volatile("" ::: "memory");
    }
}

static void regular(void)
{
    relax(MEAN_SWEEPS);
}

/* Shrinks as the trailing matrix of an LU factorisation does. */
static void shrinking(void)
{
    relax(3L * MEAN_SWEEPS * (steps - step) * (steps - step) / (steps * steps));
}

/* About one step in 200, at no fixed period, is 100 times as long as the others. */
static void spikes(void)
{
    static unsigned seed = 1;
    relax(2 * MEAN_SWEEPS / 3);
    if (rand_r(&seed) % 200 == 0)
        refine(200 * MEAN_SWEEPS / 3);
}

/* Steps take about as long after the switch as before it. */
static void to_integer(void)
{
    (step < steps * 3 / 5 ? relax : scramble)(MEAN_SWEEPS);
}

/* One step near the end is about a third of the run. */
static void late_step(void)
{
    relax(2 * MEAN_SWEEPS / 3);
    if (step == steps * 9 / 10)
        refine(steps * MEAN_SWEEPS / 3);
}

/* Two irregular patterns in marked phases, each in every other step. */
static void marked(void)
{
    const char *phase = step % 2 ? "spikes" : "shrinking";
    mproof_phase_begin(phase);
    (step % 2 ? spikes : shrinking)();
    mproof_phase_end(phase);
}

static const struct pattern {
    const char *name;
    void (*work)(void);
} patterns[] = {
    {"regular", regular},       {"shrinking", shrinking}, {"spikes", spikes},
    {"to_integer", to_integer}, {"late_step", late_step}, {"marked", marked},
};

static const struct pattern *find_pattern(const char *name)
{
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (!strcmp(patterns[i].name, name))
            return &patterns[i];
    errx(2, "there is no pattern %s", name);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: irregular PATTERN STEPS");
    const struct pattern *pattern = find_pattern(argv[1]);
    steps = strtol(argv[2], NULL, 10);

    int rank;
    long all_flops = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (step = 0; step < steps; step++) {
        pattern->work();
        MPI_Allreduce(&flops, &all_flops, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("flops: %ld\n", all_flops);
    return MPI_Finalize();
}
