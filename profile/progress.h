/* Progress of long reads and writes: by default one line on standard error, if a terminal. */
#pragma once

#include <stddef.h>

/* Sends progress to `listener` instead, from now on. */
void mproof_progress_divert(void (*listener)(void));

void mproof_progress(const char *what, size_t done, size_t total);

/* Wipes the line. Call it before printing anything else. */
void mproof_progress_end(void);
