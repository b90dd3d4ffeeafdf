/*
 * A library whose builds have the same machine code but for the function's name and, with ROOM, the
 * size of its frame. With HOST it is instead one that opens and closes libraries for the program.
 */
#include <dlfcn.h>
#include <stddef.h>

#ifdef HOST
void *host_open(const char *path)
{
    return dlopen(path, RTLD_NOW);
}

int host_close(void *library)
{
    return dlclose(library);
}
#else
#include <mpi.h>

#ifndef ROOM
#define ROOM 256
#endif

/* In a namespace of its own there is no MPI to link to, so the program passes its functions. */
void KERNEL(int (*barrier)(MPI_Comm), int (*callback)(void), MPI_Comm world)
{
    volatile char room[ROOM];
    room[0] = (char)barrier(world);
    room[0] = (char)callback();
}
#endif
