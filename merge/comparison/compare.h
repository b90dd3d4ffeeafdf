/* Runs, or the node types of one run, side by side. */
#pragma once

#include "merge/comparison/changes.h"
#include "roofs/file.h"

/* Projected runs come last. Labels may hold any bytes. changes.h explains the last two arguments.
 */
const struct mproof_comparison *mproof_compare(const struct mproof_run *runs, size_t run_count,
                                               bool one_job, double threshold);

/*
 * What `measured`, which must have a bound, would have been on a node type of a roofs file. Only
 * the job's and the phases' dots and efficiencies hold.
 */
struct mproof_run mproof_project(const struct mproof_analysis *measured,
                                 const struct mproof_roofs_section *section, const char *label);
