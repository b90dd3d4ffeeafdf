/*
 * A program may test whether a function exists before it calls it, through a weak reference or
 * dlsym, as mpi4py's wheels do for the calls of MPI 4. It must not find a wrapper in this library
 * for a call that its own MPI lacks.
 */
#pragma once

#include <stdint.h>

/* The C names of the wrappers, each with its null byte, and then an empty one. */
extern const char mproof_exported_calls[];

/*
 * Makes such wrappers look absent. It is done as the library is loaded, and must be done again
 * before MPI starts, for a `caller` that has loaded MPI since. One thread at a time.
 */
void mproof_exports_withdraw_missing(uintptr_t caller);
