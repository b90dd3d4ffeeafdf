/*
 * Tells the threads that MPI_Init starts from those that the application starts meanwhile. The
 * kernel keeps no parent for a thread, but a thread inherits its creator's I/O priority, which any
 * other can read and set back. So the caller of MPI_Init has a neighbouring level for that long.
 */
#ifndef MPROOF_LINEAGE_H
#define MPROOF_LINEAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Marks the calling thread, and so all that descend from it. */
void mproof_lineage_mark(void);

/* False also where the kernel has refused the mark. */
bool mproof_lineage_is_unmarked(int32_t tid);

/* Takes the mark off all threads. It calls the C library. */
void mproof_lineage_clear(void);

#endif
