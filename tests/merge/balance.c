/* Four ranks are busy for 4, 2, 3 and 1 tenths of a second. The first waits for the last. */
#include <mpi.h>
#include <time.h>

int main(int argc, char **argv)
{
    static const long tenths[] = {4, 2, 3, 1};
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    nanosleep(&(struct timespec){.tv_nsec = tenths[rank] * 100000000}, NULL);
    if (rank == 3)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
