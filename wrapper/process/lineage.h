/* Tells the threads that MPI_Init starts from the application's. The rules of files.h hold. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Before and after PMPI_Init, on its thread. Only the first call of each does anything. */
void mproof_lineage_begin(void);
void mproof_lineage_end(void);

/* After that: the MPI library's threads, followed by 0. */
const pid_t *mproof_lineage_mpi_threads(void);

bool mproof_lineage_is_mpis(pid_t tid);
