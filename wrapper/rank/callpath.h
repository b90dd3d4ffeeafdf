/* The callers of the function that called a gate. */
#ifndef MPROOF_CALLPATH_H
#define MPROOF_CALLPATH_H

#include "wrapper/rank/sites.h"
#include "wrapper/unwind.h"

/* Stores up to `most` return addresses, innermost first, and leaves the rest alone. */
void mproof_callpath_read(const struct mproof_caller *caller, uintptr_t *callers, int most,
                          struct mproof_trail *trail);

#endif
