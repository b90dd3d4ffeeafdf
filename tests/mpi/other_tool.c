/* Another PMPI tool. It counts barriers, and with CHAINS passes calls on to the next tool. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef CHAINS
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#else
#define NEXT(name) P##name
#endif

static int barriers;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return NEXT(MPI_Init_thread)(argc, argv, required, provided);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return NEXT(MPI_Barrier)(comm);
}

int MPI_Finalize(void)
{
    printf("the other tool saw %d\n", barriers);
    return NEXT(MPI_Finalize)();
}
