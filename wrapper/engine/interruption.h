/* Hides from a thread that a signal of mproof's has cut its system call short. */
#pragma once

#include <ucontext.h>

#include "wrapper/process/threads.h"

/* False for a call that may return with part of its work done. */
bool mproof_interruption_can_undo(const struct mproof_blocked_call *call);

/* For that signal's handler. `seen` is what the thread was waiting in just before it was sent. */
void mproof_interruption_undo(const struct mproof_blocked_call *seen, ucontext_t *context);
