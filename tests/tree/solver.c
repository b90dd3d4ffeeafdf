/*
 * Jobs whose call trees are known. Their routines work for so much processor time, or for so many
 * steps, and so do the same on a busy machine.
 */
#include <math.h>
#include <pthread.h>
#include <signal.h>

#include "../mpi/scenario.h"

#define ROUTINE __attribute__((noipa)) static void

enum {
    LENGTH = 4096,
    TURNS = 300000, /* between two looks at the clock */
};

double x[LENGTH], y[LENGTH];
static volatile double sink;

/* Two FLOPs for each element. */
ROUTINE axpy(int length, int times)
{
    for (int time = 0; time < times; time++)
        for (int i = 0; i < length; i++)
            y[i] += 1e-9 * x[i];
}

/* The same, but far slower, since each addition waits for the last. */
ROUTINE dot(int length, int times)
{
    double sum = 0;
    for (int time = 0; time < times; time++)
        for (int i = 0; i < length; i++)
            sum += x[i] * y[i];
    sink = sum;
}

ROUTINE forces(void)
{
    axpy(LENGTH, 200);
    dot(LENGTH, 50);
}

ROUTINE pressure(void)
{
    axpy(LENGTH / 16, 1600);
    dot(LENGTH, 100);
}

ROUTINE advance(void)
{
    axpy(LENGTH / 4, 600);
}

ROUTINE step(void)
{
    forces();
    MPI_Barrier(MPI_COMM_WORLD);
    pressure();
    advance();
}

static void shared_kernels(void)
{
    for (int i = 0; i < 400; i++)
        step();
}

static char far_apart[128 << 20];

/* Each load waits for the last. */
ROUTINE chase(size_t bytes)
{
    size_t at = 0;
    for (int i = 0; i < 100000; i++)
        at = (at * 5 + 64 + far_apart[at]) & (bytes - 1);
    sink = (double)at;
}

ROUTINE in_cache(void)
{
    chase(4096);
}

ROUTINE in_memory(void)
{
    chase(sizeof(far_apart));
}

static void shared_loads(void)
{
    for (size_t at = 0; at < sizeof(far_apart); at += 4096)
        ((volatile char *)far_apart)[at] = 0;
    for (int i = 0; i < 50; i++) {
        in_cache();
        in_memory();
    }
}

/* Each is called once, and so inlined. The FLOPs of cos are no part of the first. */
static void kick(void)
{
    for (int time = 0; time < 9000; time++)
        for (int i = 0; i < LENGTH; i++)
            y[i] += 1e-9 * x[i];
}

static void drift(void)
{
    for (int time = 0; time < 900; time++)
        for (int i = 0; i < LENGTH; i++)
            y[i] += 1e-9 * cos(x[i] + 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Each call outlasts several samples, which so cannot fall into step with the loop and miss it. */
static void dynamics(void)
{
    for (int i = 0; i < 12; i++) {
        kick();
        drift();
    }
}

static void inlined(void)
{
    dynamics();
}

ROUTINE spin(long ms)
{
    FOR_CPU_MS (ms)
        for (long i = 0; i < TURNS; i++)
            sink = (double)i;
}

ROUTINE assemble(void)
{
    spin(rank ? 5 : 50);
}

ROUTINE solve(void)
{
    spin(rank ? 50 : 5);
}

static void cancelling(void)
{
    for (int i = 0; i < 5; i++) {
        assemble();
        MPI_Barrier(MPI_COMM_WORLD);
        solve();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The ranks take turns in being slow in the one routine. */
static void rotating(void)
{
    for (int i = 0; i < 10; i++) {
        spin(i % 2 == rank ? 40 : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

ROUTINE root_solve(void)
{
    FOR_CPU_MS (rank ? 0 : 400)
        for (long i = 0; i < TURNS; i++)
            sink += 1;
}

static void root_only(void)
{
    root_solve();
    MPI_Barrier(MPI_COMM_WORLD);
}

ROUTINE smooth(long ms)
{
#pragma omp parallel num_threads(2)
    spin(ms);
}

ROUTINE coarse(void)
{
    smooth(20);
}

ROUTINE fine(void)
{
    smooth(60);
}

static void regions(void)
{
    for (int i = 0; i < 4; i++) {
        coarse();
        fine();
    }
}

ROUTINE reduce(int times, long nap_ns)
{
#pragma omp parallel num_threads(2)
    {
        dot(LENGTH, times);
        nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL);
    }
}

ROUTINE residual(void)
{
    reduce(12000, 0);
}

ROUTINE monitor(void)
{
    reduce(4000, 200000000);
}

/* The time of the two is no guide to their work. */
static void shared_region(void)
{
    residual();
    monitor();
}

ROUTINE checkpoint(void)
{
    spin(20);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

static void sleeping(void)
{
    for (int i = 0; i < 4; i++) {
        assemble();
        checkpoint();
    }
}

static void ends_early(void)
{
    assemble();
    raise(SIGKILL);
}

__attribute__((noipa)) static void *helper(void *unused)
{
    spin(100);
    return unused;
}

static void own_threads(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, helper, NULL);
        pthread_join(thread, NULL);
    }
}

/* No signal frame fits on the first stack, and no sleep is tried again. */
static void unobtrusive(void)
{
    static char tiny[2048], ample[1 << 16];
    stack_t stacks[] = {{tiny, 0, sizeof(tiny)}, {ample, 0, sizeof(ample)}, {NULL, SS_DISABLE, 0}};
    for (int i = 0; i < 3; i++) {
        sigaltstack(&stacks[i], NULL);
        for (int j = 0; j < 50; j++) {
            spin(2);
            if (nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL))
                puts("a sleep was cut short");
        }
    }
}

#ifdef __x86_64__
#ifdef NO_TABLE
#define CFI(directive)
#else
#define CFI(directive) directive
#endif

/* Like many BLAS kernels, it moves the stack pointer without telling the unwind tables. */
void careless(long turns);
#define CARELESS                                                                     \
    "push %rbx; mov %rsp, %rbx; sub $9000, %rsp; and $-4096, %rsp; movq $0, (%rsp);" \
    "1: dec %rdi; jnz 1b; mov %rbx, %rsp; pop %rbx; ret;"
__asm__(".text; .globl careless; .type careless, @function; careless:" CFI(".cfi_startproc;")
            CARELESS CFI(".cfi_endproc;") ".size careless, . - careless");

/* Its frames stay behind in the part of the stack that the kernel reserves and never writes. */
ROUTINE pack(int depth)
{
    volatile char room[200];
    if ((room[0] = (char)depth))
        pack(depth - 1);
}

ROUTINE multiply(void)
{
    void (*volatile kernel)(long) = careless;
    FOR_CPU_MS (200) {
        pack(8);
        kernel(TURNS);
    }
}

static void bad_tables(void)
{
    multiply();
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"shared_kernels", shared_kernels},
        {"shared_loads", shared_loads},
        {"inlined", inlined},
        {"shared_region", shared_region},
        {"cancelling", cancelling},
        {"rotating", rotating},
        {"root_only", root_only},
        {"regions", regions},
        {"own_threads", own_threads},
        {"unobtrusive", unobtrusive},
        {"sleeping", sleeping},
        {"ends_early", ends_early},
#ifdef __x86_64__
        {"bad_tables", bad_tables},
#endif
    };
    (void)argc;
    start_at(MPI_THREAD_FUNNELED);
    return run_scenario(scenarios, COUNT(scenarios), argv[1]);
}
