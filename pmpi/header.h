/* All that the MPI library declares. Its functions decide which wrappers are made. */
#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
