/* The engine's side of every switch out of translated code. */
#pragma once

#include "wrapper/engine/thread.h"

/* Decides where the thread goes on. switch.S calls it on the engine's stack. */
void mproof_dispatch(struct thread *thread);
