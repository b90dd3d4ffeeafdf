/* Walks a stack of unknown bounds to its end, also past code whose unwind tables are no use. */
#pragma once

#include "wrapper/unwind/unwind.h"

/*
 * On the stack's own thread: stores the pc of `frame`, and then an address inside the call
 * instruction of each caller. Returns how many. It is safe in a signal handler, but changes errno.
 */
int mproof_unwind_whole_stack(struct mproof_frame frame, uintptr_t *pcs, int most, bool *is_whole);
