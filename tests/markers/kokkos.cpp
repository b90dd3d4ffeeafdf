// Calls the real Kokkos as its parallel_for does. The declarations spare the tests its headers.
#include <mpi.h>
#include <string>

#include "marked.h"

namespace Kokkos
{
void initialize(int &count, char **words);
void finalize();
namespace Tools
{
void pushRegion(const std::string &name);
void popRegion();
void beginParallelFor(const std::string &label, uint32_t device, uint64_t *id);
void endParallelFor(uint64_t id);
} // namespace Tools
} // namespace Kokkos

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Kokkos::initialize(argc, argv);
    for (int step = 0; step < 3; step++) {
        uint64_t id = 0;
        Kokkos::Tools::pushRegion("outer");
        work(1);
        Kokkos::Tools::beginParallelFor("inner", 0, &id);
        work(2);
        Kokkos::Tools::endParallelFor(id);
        Kokkos::Tools::popRegion();
        work(4);
    }
    Kokkos::finalize();
    return MPI_Finalize();
}
