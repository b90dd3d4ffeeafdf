// Calls MPI from a function whose name must be demangled, and from one that stripping hides.
#include <mpi.h>

namespace mesh
{
__attribute__((noinline)) int exchange(int)
{
    return 1 + MPI_Barrier(MPI_COMM_WORLD);
}
} // namespace mesh

int main()
{
    MPI_Init(nullptr, nullptr);
    mesh::exchange(0);
    mesh::exchange(1);
    return MPI_Finalize();
}
