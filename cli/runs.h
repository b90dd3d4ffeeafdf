/* Several profiles on one command line, each analysed as a run of its own. */
#ifndef MPROOF_RUNS_H
#define MPROOF_RUNS_H

#include "cli/input.h"
#include "viz_export/scene/scene.h"

struct mproof_inputs {
    struct mproof_input *inputs;
    struct mproof_run *runs; /* labelled with their paths */
    size_t count;
    struct mproof_comparison *comparison;
};

/* Loose parts of one job become a single run. Free `out` even after a failure. */
mproof_status mproof_inputs_read(const struct mproof_arguments *arguments,
                                 struct mproof_inputs *out);

/* The same, for drawing: several runs are also compared. `runs` lives as long as `inputs`. */
mproof_status mproof_inputs_read_runs(const struct mproof_arguments *arguments,
                                      struct mproof_inputs *inputs, struct mproof_runs *runs);
void mproof_inputs_free(struct mproof_inputs *inputs);

#endif
