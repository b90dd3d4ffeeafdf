/* Recognises the loops in which a thread only waits for memory to change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether the code at `pc`, which must be running or about to, is in such a loop. Safe in a signal
 * handler. Always false on a processor that the engine has no decoder for.
 */
bool mproof_is_spin_loop(uintptr_t pc);
