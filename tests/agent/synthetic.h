/* Seeded profiles of imaginary jobs, with as much noise in their figures as measured ones have. */
#pragma once

#include "profile/profile.h"

struct synthetic_job {
    uint32_t ranks, nodes, phases, types;
    uint32_t seed;
    bool round_robin; /* ranks are dealt out to the nodes in turn, not in blocks */
    bool details;     /* also threads, call sites, messages, a time series, code and warnings */
    bool has_tree;    /* as large as an agent would store, in place of the marked phases */
};

/* The part that one node's agent would write. */
struct mproof_profile *synthetic_part(const struct synthetic_job *job, uint32_t node);
