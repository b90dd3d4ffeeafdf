/* Places work under the roofs of the cores that did it. */
#pragma once

#include "merge/statistics/node_roofs.h"

/* The roofs that apply to some work. */
struct mproof_limits {
    double gbytes_per_s[MPROOF_LEVEL_COUNT];
    double peak_gflops, top_gflops;
    const char *peak;
    struct mproof_flop_mix mix; /* of the work that they were chosen for */
};

/* Work on one node or several, gathered from all zeros. */
struct mproof_work {
    double counts[MPROOF_METRIC_COUNT];
    double bytes[MPROOF_LEVEL_COUNT];
    struct mproof_limits limits;
    double bound_gflops, flops_error;
    double thread_ns, native_ns; /* on the nodes that use the engine: all, and outside it */
    struct mproof_origin origin;
    size_t nodes;
};

/* For counts as they are stored, which come from one source. */
double mproof_bytes_at(const double *counts, enum mproof_level level, uint32_t dram_source);

/* Adds stored counts. A read column that holds both directions makes the sum of reads unknown. */
void mproof_counts_add(double *sums, const double *counts, uint32_t dram_source);

struct mproof_origin mproof_origin_of(const struct mproof_rank_row *rank);

/* Makes `sum`, which stands for `terms` counts so far, stand for one more. */
void mproof_origin_add(struct mproof_origin *sum, size_t terms, struct mproof_origin term);

/* `seconds` only serves to tell the precision of FLOPs whose source does not say. */
struct mproof_limits mproof_limits_for(const struct mproof_node_roofs *machine,
                                       const double *counts, double seconds);

/* Adds what threads did on one node in `thread_ns`. `origin` says where the counts come from. */
void mproof_work_add(struct mproof_work *work, const double *counts, double thread_ns,
                     const struct mproof_limits *limits, struct mproof_origin origin);

/* Fills all of the dot but its name. The job's dot must be filled first. */
void mproof_work_place(const struct mproof_analysis *analysis, const struct mproof_work *work,
                       double seconds, double tool_seconds, struct mproof_dot *dot);

/* Works out the intensities, rates and bound again, after the dot's bytes or roofs have changed. */
void mproof_dot_place_again(struct mproof_dot *dot);

/* A dot of which nothing is known. */
struct mproof_dot mproof_dot_unknown(void);
