/*
 * Threads that are started inside an MPI call run natively. Most are MPI's, but a callback, such as
 * a reduction with an OpenMP loop, can start the application's whole pool.
 */
#ifndef MPROOF_STRANGERS_H
#define MPROOF_STRANGERS_H

#include <stdbool.h>

/* At the end of MPI_Init: the threads there are by now are accounted for. */
void mproof_strangers_start(void);

/* Whether those still alive have used enough processor time to matter. */
bool mproof_strangers_have_worked(void);

#endif
