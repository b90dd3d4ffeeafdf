/* From the stored kinds of time to a split that adds up. */
#pragma once

#include "merge/results.h"

/*
 * For a mean rank with these `seconds`, of which `mpi_seconds` in MPI. `stored` is summed over
 * `ranks` ranks. If it holds more than the time outside MPI, it is scaled down to that.
 */
struct mproof_time_split mproof_split_of(double seconds, double mpi_seconds,
                                         const struct mproof_stored_split *stored, double ranks);
