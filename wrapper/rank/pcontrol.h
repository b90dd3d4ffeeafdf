/* What MPI_Pcontrol means here. */
#ifndef MPROOF_PCONTROL_H
#define MPROOF_PCONTROL_H

#include <stdbool.h>

void mproof_pcontrol_pause(bool paused);

/* `maybe_name` is whatever was in the place of a second argument; NULL from Fortran. */
void mproof_pcontrol(int level, const char *maybe_name);

#endif
