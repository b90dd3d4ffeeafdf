/* Prints the cost of a phase pair, at first and once it is frequent, of MPI_Init, and the memory.
 */
#include <mpi.h>
#include <mproof.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double pair_ns(int pairs)
{
    double began = now_ns();
    for (int i = 0; i < pairs; i++) {
        mproof_phase_begin("step");
        mproof_phase_end("step");
    }
    return (now_ns() - began) / pairs;
}

static double allreduce_ns(int calls)
{
    double began = now_ns();
    for (int i = 0, sum = 0; i < calls; i++)
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return (now_ns() - began) / calls;
}

int main(void)
{
    double began = now_ns();
    MPI_Init(NULL, NULL);
    double init_ms = 1e-6 * (now_ns() - began);
    double collective_ns = allreduce_ns(500000);
    pair_ns(5);
    double rare_ns = pair_ns(50);
    pair_ns(2000);
    double frequent_ns = pair_ns(20000);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %f %f %f %f\n", init_ms, (double)usage.ru_maxrss / 1024, collective_ns, rare_ns,
           frequent_ns);
    MPI_Finalize();
    return 0;
}
