/* Several profiles on one command line, each analysed as a run of its own. */
#ifndef MPROOF_RUNS_H
#define MPROOF_RUNS_H

#include "cli/input.h"
#include "merge/compare.h"

struct mproof_inputs {
    struct mproof_input *inputs;
    struct mproof_run *runs; /* labelled with their paths */
    size_t count;
};

/* Loose parts of one job become a single run. Free `out` even after a failure. */
mproof_status mproof_inputs_read(const struct mproof_arguments *arguments,
                                 struct mproof_inputs *out);
void mproof_inputs_free(struct mproof_inputs *inputs);

#endif
