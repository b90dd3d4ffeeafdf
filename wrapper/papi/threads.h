/* Opens a plan for all threads of this process, present and future. */
#ifndef MPROOF_PAPI_THREADS_H
#define MPROOF_PAPI_THREADS_H

#include "counters/event_set.h"

/*
 * Fills an empty event set. With `papi` the events are opened by name; without, by their encodings,
 * and as a group where that is possible. False sets errno.
 */
bool mproof_event_set_add_threads(struct mproof_event_set *set, struct mproof_papi *papi,
                                  const struct mproof_counter_plan *plan);

#endif
