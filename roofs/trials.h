/* Runs kernels on a team of pinned threads, and times them. */
#pragma once

#include "roofs/kernels.h"
#include "roofs/team.h"

struct mproof_trial {
    const struct mproof_flop_kernel *arithmetic; /* NULL for a trial of bandwidth */
    const struct mproof_stream_kernel *stream;
    enum mproof_level level;

    double rate;      /* GFLOP/s or GB/s of the whole team; 0 if it could not run */
    bool undisturbed; /* every member had its core to itself throughout */
};

struct mproof_bench;

/* The topology and the members must outlive the bench. */
struct mproof_bench *mproof_bench_new(hwloc_topology_t topology,
                                      const struct mproof_team_member *members, uint32_t size);
void mproof_bench_free(struct mproof_bench *bench);

/* Runs the trials one after another and fills in their results. A busy node does not prolong it. */
void mproof_bench_run(struct mproof_bench *bench, struct mproof_trial *trials, size_t count);
