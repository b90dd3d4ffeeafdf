/* Several profiles on one command line, each analysed as a run of its own. */
#pragma once

#include "cli/input.h"
#include "viz_export/scene/scene.h"

/* Loose parts of one job become a single run. Several runs are also compared, with no threshold. */
mproof_status mproof_runs_read(const struct mproof_arguments *arguments, struct mproof_runs *out);

/* The node types of one job, side by side. */
mproof_status mproof_runs_compare_types(const struct mproof_arguments *arguments,
                                        const struct mproof_analysis *job,
                                        const struct mproof_comparison **out);
