/*
 * Threads that are started inside an MPI call run natively. Most are MPI's, but a callback, such as
 * a reduction with an OpenMP loop, can start the application's whole pool.
 */
#pragma once

#include <stdbool.h>

/* At the end of MPI_Init. */
void mproof_untracked_start(void);

/* Whether those still alive have used enough processor time to matter. */
bool mproof_untracked_have_worked(void);
