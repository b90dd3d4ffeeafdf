// Leaves MPI through an error handler, by exception and by longjmp, and carries on.
#include <csetjmp>
#include <cstdio>
#include <mpi.h>

static std::jmp_buf escape;
static bool jumps;

static void on_error(MPI_Comm *, int *code, ...)
{
    if (jumps)
        std::longjmp(escape, 1);
    throw *code;
}

__attribute__((noinline)) static void deeper_barrier()
{
    volatile char cover[4096];
    for (volatile char &byte : cover)
        byte = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    cover[0] = 1;
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Send(&argc, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD);
    } catch (int) {
        std::printf("caught with %d\n", argc);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    jumps = true;
    if (!setjmp(escape))
        MPI_Send(&argc, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    deeper_barrier();

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    std::printf("%d\n", MPI_Send(&argc, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
    return MPI_Finalize();
}
