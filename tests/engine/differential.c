/*
 * Runs the functions from generator.py before MPI_Init, natively, and after it, in the engine,
 * under a hail of signals if asked. Prints the FLOPs that they counted themselves.
 */
#include <mpi.h>
#include <mproof.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum {
    RUNS = 700,
    MOST_FUNCTIONS = 1000,
    SHARED_BYTES = 1024,
    XMM_WORD = 20
};

static _Alignas(64) struct state {
    uint64_t regs[12], flags, flops, unused[50];
    uint64_t vectors[448]; /* as xsave lays them out */
    uint64_t memory[512];
} state;

extern void (*functions[])(struct state *);
extern uint64_t *shared_memory;

static uint64_t mix(uint64_t hash, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = ((hash << 9 | hash >> 55) ^ words[i]) * 0x9e3779b97f4a7c15U + 1;
    return hash;
}

/* Each run begins with what the last left, so one wrong bit changes the result. */
static uint64_t run(int function, uint64_t *flops)
{
    uint64_t hash = function;
    memset(&state, 0, sizeof(state));
    memset(shared_memory, 0, SHARED_BYTES);
    state.vectors[3] = 0x1f80; /* MXCSR */
    for (int i = 0; i < RUNS; i++) {
        for (int reg = 0; reg < 12; reg++) {
            hash = mix(hash, &hash, 1);
            state.regs[reg] = hash >> (hash >> 58);
        }
        functions[function](&state);
        hash = mix(hash, state.regs, 14);
        *flops += state.flops;
    }
    /* Not the header of the vector state, which also says what merely has not been used yet. */
    hash = mix(hash, state.vectors + XMM_WORD, 32);
    hash = mix(hash, state.vectors + 72, 448 - 72);
    return mix(mix(hash, state.memory, 512), shared_memory, SHARED_BYTES / 8);
}

static void disturb(int number)
{
    static char text[256];
    memset(text, number, sizeof(text) - text[0] % 2);
}

int main(int argc, char **argv)
{
    static uint64_t native[MOST_FUNCTIONS];
    uint64_t native_flops = 0, flops = 0;
    int differences = 0;
    for (int i = 0; functions[i]; i++)
        native[i] = run(i, &native_flops);

    MPI_Init(&argc, &argv);
    signal(SIGALRM, disturb);
    if (argc > 1)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    mproof_phase_begin("work");
    for (int i = 0; functions[i]; i++)
        if (run(i, &flops) != native[i])
            differences += fprintf(stderr, "function%d differs\n", i) > 0;
    mproof_phase_end("work");
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("%lu\n", native_flops);
    MPI_Finalize();
    return differences != 0;
}
