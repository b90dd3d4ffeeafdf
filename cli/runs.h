/* Several profiles on one command line, each analysed as a run of its own. */
#pragma once

#include "cli/input.h"
#include "viz_export/scene/scene.h"

/* Loose parts of one job become a single run. Several runs are also compared, with no threshold. */
mproof_status mproof_runs_read(const struct mproof_arguments *arguments, struct mproof_runs *out);
