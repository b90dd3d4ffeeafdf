/* How much faster a loop would run with vectors or with threads. NaN where that is unknown. */
#pragma once

#include "merge/workspace.h"

/* With the node's widest vectors, of which it can use so many lanes. `row` is one of its nodes'. */
double mproof_vector_speedup(const struct mproof_analysis *analysis,
                             const struct mproof_code_row *row, const struct mproof_code *loop,
                             double most_lanes);

/* With a thread on each core of a rank's even share of the node. */
double mproof_thread_speedup(const struct mproof_analysis *analysis,
                             const struct mproof_code_row *row, double *threads_per_rank);

/* Of the whole job, if the loop gains that much. */
double mproof_job_speedup(const struct mproof_code *loop, double speedup);
