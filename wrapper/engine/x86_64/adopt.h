/* Brings the threads that are older than MPI_Init, such as a BLAS's pool, under the engine. */
#ifndef MPROOF_ADOPT_H
#define MPROOF_ADOPT_H

#include <stdbool.h>

/* Notes which threads there are, before MPI starts its own. */
void mproof_adopt_list(void);

void mproof_adopt_listed(void);

/* Whether one that was listed is still running natively. */
bool mproof_adopt_left_one_out(void);

#endif
