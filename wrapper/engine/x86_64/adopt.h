/* Brings the threads that are older than the end of MPI_Init, such as a BLAS's pool, under the
 * engine. */
#ifndef MPROOF_ADOPT_H
#define MPROOF_ADOPT_H

#include <stdbool.h>

void mproof_adopt_all(void);

/* Whether one of them is still running natively. */
bool mproof_adopt_left_one_out(void);

#endif
