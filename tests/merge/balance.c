/* Each rank is busy for as many tenths of a second as its argument says, then all wait out T. */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

static void sleep_tenths(double tenths)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(tenths * 1e8)}, NULL);
}

/* Time spent in a reduction's operator is time inside MPI. */
static void linger(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)inout, (void)count, (void)type;
    sleep_tenths(*(double *)in);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Op slow_sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(linger, 1, &slow_sum);

    double useful = strtod(argv[2 + rank], NULL), rest = strtod(argv[1], NULL) - useful, sum = 0;
    sleep_tenths(useful);
    MPI_Reduce_local(&rest, &sum, 1, MPI_DOUBLE, slow_sum);
    MPI_Finalize();
    return 0;
}
