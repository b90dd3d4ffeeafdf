/* All that the MPI library declares. Its functions decide which wrappers are made. */
#ifndef MPROOF_HEADER_H
#define MPROOF_HEADER_H

#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#endif
