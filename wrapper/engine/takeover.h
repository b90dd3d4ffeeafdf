/* Brings the application's pre-existing threads, such as a BLAS's pool, under the engine. */
#pragma once

#include <stdbool.h>

/* At the end of MPI_Init. It waits for threads that are running, for a bounded time. */
void mproof_takeover_all(void);

/* Whether one of them has worked natively since. */
bool mproof_takeover_left_one_out(void);

/*
 * While a takeover is under way, sleeps until the caller has been taken over. It is for a thread
 * that starts another, since a chain of brief ones would keep ahead of the signals. It is also for
 * one that yields: on a shared core no tick meets it, and from outside it looks like one that is
 * often preempted in a long call.
 */
void mproof_takeover_await(void);
