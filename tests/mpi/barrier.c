/* The C half of a mixed program, and a plug-in that brings MPI with it. */
#include <mpi.h>

void barrier_from_c(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int whole_job(void)
{
    MPI_Init(0, 0);
    barrier_from_c();
    return MPI_Finalize();
}
