/* Asks which calls its MPI has, as mpi4py's wheels do, and uses the best that it finds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#ifdef WITHOUT_MPI

__attribute__((weak)) int MPI_Barrier(int comm);

int main(void)
{
    printf("barrier: %d\n", MPI_Barrier != NULL);
    return 0;
}

#else
#include <mpi.h>

/* MPICH 4 has only the first, and Open MPI 4 only the second. */
__attribute__((weak)) int large_send(const void *, long, MPI_Datatype, int, int,
                                     MPI_Comm) __asm__("MPI_Send_c");
__attribute__((weak)) int extension(void) __asm__("MPIX_Barrier_init");
static int (*volatile const kept)(void) = extension;

static void ask(const char *when)
{
    printf("%s: weak %d %d %d, dlsym %d %d\n", when, large_send != NULL, extension != NULL,
           kept != NULL, dlsym(RTLD_DEFAULT, "MPI_Send_c") != NULL,
           dlsym(RTLD_DEFAULT, "MPIX_Barrier_init") != NULL);
}

int main(void)
{
#ifndef PLUGIN
    ask("before");
#endif
    MPI_Init(NULL, NULL);
    ask("after");
    int sent = 1;
    if (large_send)
        printf("sent: %d\n", large_send(&sent, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    else
        printf("sent: %d\n", MPI_Send(&sent, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    return MPI_Finalize();
}

#endif
