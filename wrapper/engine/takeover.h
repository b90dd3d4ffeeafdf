/* Brings the application's pre-existing threads, such as a BLAS's pool, under the engine. */
#pragma once

#include <stdbool.h>

/* At the end of MPI_Init. It waits for threads that are running, for a bounded time. */
void mproof_takeover_all(void);

/* Whether one of them has worked natively since. */
bool mproof_takeover_left_one_out(void);

/*
 * Before a thread starts another: while a takeover is under way, waits to be taken over. A chain of
 * brief threads would otherwise keep ahead of the signals.
 */
void mproof_takeover_await(void);
