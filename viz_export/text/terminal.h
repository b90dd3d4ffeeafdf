/* Charts in a terminal. */
#ifndef MPROOF_TERMINAL_H
#define MPROOF_TERMINAL_H

#include <stdio.h>

#include "merge/results.h"

/* A small roofline and balance bars. Writes nothing unless `out` is a terminal. */
void mproof_terminal_charts(FILE *out, const struct mproof_analysis *analysis);

#endif
