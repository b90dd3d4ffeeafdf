/* Marks "outer" around "inner" with the library that the argument names, and prints what it is
 * told. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "marked.h"

static void likwid(void)
{
    printf("%d\n", likwid_markerStartRegion("outer"));
    work(1);
    likwid_markerStartRegion("inner");
    work(2);
    likwid_markerStopRegion("outer"); /* regions may overlap */
    printf("%d\n", likwid_markerStopRegion("inner"));
}

static void caliper(void)
{
    char function;
    construct_function(&function, "outer");
    work(1);
    cali_begin_string(cali_loop_attr_id + 1, "data, not a region");
    cali_begin_string(cali_loop_attr_id, "loop");
    cali_begin_region("inner");
    work(2);
    cali_end_region("inner");
    cali_end(cali_loop_attr_id);
    cali_end(cali_loop_attr_id + 1);
    destroy_function(&function);
}

static void deep(void)
{
    for (int level = 0; level < 40; level++)
        cali_begin_region(level < 32 ? "outer" : "too deep");
    work(1);
    for (int level = 40; level--;)
        cali_end_region(level < 32 ? "outer" : "too deep");
}

static void nvtx(void)
{
    char name[] = "inner";
    uint64_t range = nvtxRangeStartA("outer");
    work(1);
    printf("%d\n", nvtxRangePushA(name));
    strcpy(name, "gone");
    work(2);
    printf("%d\n", nvtxRangePop());
    nvtxRangeEnd(range);
    nvtxRangePop();
}

static void kokkos(void)
{
    newer_kokkos_kernel("inner", work, 2);
    newer_kokkos_kernel("Z4mainEUliE_", work, 1);
    newer_kokkos_kernel("main()::<lambda(int)>", work, 1);
    newer_kokkos_kernel("Kokkos::View::initialization [x]", work, 1);
}

int main(int argc, char **argv)
{
    const char *library = argv[1];
    if (!strcmp(library, "kokkos"))
        newer_kokkos_initialize();
    if (!strcmp(library, "nvtx"))
        nvtxRangePushA("early");
    MPI_Init(&argc, &argv);
    if (!strcmp(library, "nvtx"))
        nvtxRangePop();
    for (int step = 0; step < 3; step++) {
        (*library == 'l'   ? likwid
         : *library == 'c' ? caliper
         : *library == 'n' ? nvtx
         : *library == 'd' ? deep
                           : kokkos)();
        work(4);
    }
    return MPI_Finalize();
}
