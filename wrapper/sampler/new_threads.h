/*
 * What the library does in place of three functions of the C library, so that the sampler follows
 * threads and their signal stacks where the engine does not. The engine's folder exports them.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <threads.h>

int mproof_sampler_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                  void *(*routine)(void *), void *argument);
int mproof_sampler_thrd_create(thrd_t *thread, thrd_start_t routine, void *argument);
int mproof_sampler_sigaltstack(const stack_t *stack, stack_t *old);

/* Until this is called, and while `is_mpis` says so of the caller, they only pass the call on. */
void mproof_sampler_follow_threads(bool (*is_mpis)(void));
