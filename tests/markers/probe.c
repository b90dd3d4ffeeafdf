/* Asks for the libraries' symbols in each way, and uses one that it opens and closes twice. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "marked.h"

#pragma weak cali_begin_region

extern char **environ;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    printf("weak: %d %d\n", !!cali_begin_region, !!likwid_markerStartRegion);
    for (int i = 2; i < argc; i++)
        printf("%s: %d\n", argv[i], !!dlsym(RTLD_DEFAULT, argv[i]));
    for (char **variable = environ; *variable; variable++)
        if (!strncmp(*variable, "KOKKOS", 6) || !strncmp(*variable, "NVTX", 4))
            puts(*variable);
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        ((void (*)(const char *))dlsym(library, "cali_begin_region"))("opened");
        work(1);
        ((void (*)(const char *))dlsym(library, "cali_end_region"))("opened");
        dlclose(library);
    }
    return MPI_Finalize();
}
