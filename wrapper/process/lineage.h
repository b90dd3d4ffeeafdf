/* Tells the threads that MPI_Init starts from the application's. The rules of files.h hold. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Before and after PMPI_Init, on its thread. Only the first call of each does anything. */
void mproof_lineage_begin(void);
void mproof_lineage_end(void);

/* After that: whether the MPI library has started the thread. */
bool mproof_lineage_is_mpis(pid_t tid);
