// Code that is hard to name. An argument makes it delete itself, or move to anonymous memory.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

extern char __executable_start, etext;

static double cells[4000];
static volatile int count = 4000;

template <class Body> struct Range {
    __attribute__((noinline)) static void run(Body body)
    {
#pragma omp parallel for // of the template
        for (int i = 0; i < count; i++)
            body(i);
    }
};

__attribute__((noinline)) void relax()
{
#pragma omp parallel for // first
    for (int i = 0; i < count; i++)
        cells[i] = cells[i] * 0.5 + 1;
#pragma omp parallel for // second
    for (int i = 0; i < count; i++)
        cells[i] = exp(-cells[i]);
}

__attribute__((noinline)) void advance_all_the_positions()
{
    Range<void (*)(int)>::run([](int i) { cells[i] += 1; });
    auto body = [](int i) { cells[i] *= 0.25; };
    Range<decltype(body)>::run(body);
}

__attribute__((noinline)) void scale(double factor) // of doubles
{
    for (int i = 0; i < count; i++)
        cells[i] *= factor;
}

__attribute__((noinline)) void scale(int divisor) // of integers
{
    for (int i = 0; i < count; i++)
        cells[i] /= divisor;
}

// What libhugetlbfs does to a program.
static void move_code()
{
    size_t bytes = (&etext - &__executable_start + getpagesize() - 1) & -getpagesize();
    void *copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memcpy(copy, &__executable_start, bytes), bytes, PROT_READ | PROT_EXEC);
    mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, &__executable_start);
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "move"))
        move_code();
    MPI_Init(&argc, &argv);
    if (argc > 1 && !strcmp(argv[1], "delete"))
        unlink(argv[0]);
    for (int step = 0; step < 20; step++) {
        relax();
        advance_all_the_positions();
        scale(0.5 * count);
        scale(count);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
