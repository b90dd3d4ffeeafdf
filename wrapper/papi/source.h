/* The hardware counters of a rank's threads, as a source of counts. */
#ifndef MPROOF_PAPI_SOURCE_H
#define MPROOF_PAPI_SOURCE_H

#include "counters/plan.h"

/*
 * Before PMPI_Init, so that the threads that MPI makes need no events of their own. Opens the plan,
 * which must outlive the source, for every thread. Returns the metrics on offer; 0 sets errno.
 */
mproof_metric_set mproof_hardware_open(const struct mproof_counter_plan *plan);

/*
 * Keeps the metrics in `wanted` up to date in `row`, for all threads together. If the counters go
 * wrong later, it takes them out of the record's known metrics, with a note.
 */
void mproof_hardware_start(struct mproof_record *record, struct mproof_counts *row,
                           mproof_metric_set wanted);

/* False if it skipped a boundary that is not `marked`. Keeps errno. */
bool mproof_hardware_update(bool marked);

/* Closes the events, whether or not they were started. */
void mproof_hardware_stop(void);

#endif
