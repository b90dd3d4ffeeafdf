/* The steps that judge the statistics. Each adds warnings or advice to the results. */
#pragma once

#include "common/text.h"
#include "merge/workspace.h"

/* This one looks at the whole profile, before any nodes are chosen. */
void mproof_warn_of_endings(struct mproof_analysis *analysis);
void mproof_warn_of_counts(struct mproof_analysis *analysis);
void mproof_warn_of_missing_names(struct mproof_analysis *analysis);
void mproof_warn_of_roofs(struct mproof_analysis *analysis);

void mproof_advise_on_time(struct mproof_analysis *analysis);
void mproof_advise_on_builds(struct mproof_analysis *analysis);
void mproof_advise_on_kernels(struct mproof_analysis *analysis);
void mproof_advise_on_devices(struct mproof_analysis *analysis);
void mproof_advise_on_ranks(struct mproof_analysis *analysis);

/* Called by the one above, and only where the ranks' times in MPI can be trusted. */
void mproof_advise_on_calls(struct mproof_analysis *analysis);

enum mproof_core_sharing {
    MPROOF_CORES_NOT_SHARED,
    MPROOF_CORES_SHARED_WITHIN_JOB,
    MPROOF_CORES_SHARED_WITH_OTHERS,
};

/* Also called by mproof_advise_on_ranks. Returns what it found. */
enum mproof_core_sharing mproof_advise_on_cores(struct mproof_analysis *analysis);

/* Such code needs another library, and no advice on its loops. */
bool mproof_is_reference_blas(const struct mproof_analysis *analysis,
                              const struct mproof_code *code);

/* The seconds of a function or loop, without the page faults that its function takes. */
double mproof_code_computing_seconds(const struct mproof_analysis *analysis,
                                     const struct mproof_code *code);

/* For work that computes for `seconds`: what its FLOPs take at their roof, at most that. */
double mproof_arithmetic_seconds(const struct mproof_dot *dot, double seconds);

/* What the widest vectors would save of that, down to the next roof; 0 if they are no cure. */
double mproof_gain_by_widest_vectors(const struct mproof_dot *dot, double seconds);

static inline double mproof_seconds_at_roof(const struct mproof_level_traffic *traffic)
{
    return traffic->bytes / 1e9 / traffic->roof_gbytes_per_s;
}

/* Whether this much elapsed time is worth a finding: enough of the job's, and more than noise. */
bool mproof_advice_matters(const struct mproof_analysis *analysis, double seconds);

/*
 * Keeps the finding if it matters and is among the largest. Its time_share is filled in. That of
 * memory_use puts the whole job at risk: it has no seconds, and comes first.
 */
void mproof_advice_offer(struct mproof_analysis *analysis, struct mproof_advice advice);
