/* A debugger knows nothing of the engine's copies: not their names, nor breakpoints in them. */
#ifndef MPROOF_DEBUGGER_H
#define MPROOF_DEBUGGER_H

#include <stdbool.h>

/* Other tracers, such as strace, do not count. It calls the C library. */
bool mproof_debugger_is_attached(void);

#endif
