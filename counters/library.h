/*
 * A private copy of PAPI, which turns event names into open perf_event descriptors.
 *
 * The counts are then read from the descriptors. PAPI_read would hide the running time, round
 * multiplexed counts to whole percents, and repeat old values once a counter is lost.
 */
#pragma once

#include <sys/types.h>

struct mproof_papi;

/* The copy shares nothing with a PAPI that the application has. NULL if it cannot be used. */
struct mproof_papi *mproof_papi_load(const char *path);
void mproof_papi_unload(struct mproof_papi *papi);

/*
 * Opens an event, disabled, for a thread and the threads that it goes on to create; with a
 * `thread` of -1, a memory controller's event whose name ends in its CPU. The descriptor is the
 * caller's and outlives `papi`. -1 on failure.
 */
int mproof_papi_open(struct mproof_papi *papi, const char *name, pid_t thread);
