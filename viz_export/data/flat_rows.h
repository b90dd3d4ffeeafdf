/* The rows that the results do not hold as they are. */
#pragma once

#include "merge/comparison/changes.h"

struct mproof_flat_roof {
    const char *type, *name, *origin;
    double cores, gflops, gbytes_per_s, spread, node_share;
};

struct mproof_flat_message {
    double from, to, messages, bytes;
};

struct mproof_flat_count {
    const char *name, *unit, *meaning;
    double count;
};

struct mproof_flat_thread {
    double rank, thread, busy_seconds, wait_seconds, flops, l1_bytes, dram_bytes;
};

/* Each row is valid until the next of its kind is made. */
const void *mproof_make_rank_phase_row(const struct mproof_analysis *analysis, size_t index);
const void *mproof_make_roof_row(const struct mproof_analysis *analysis, size_t index);
const void *mproof_make_message_row(const struct mproof_analysis *analysis, size_t index);
const void *mproof_make_count_row(const struct mproof_analysis *analysis, size_t row);
const void *mproof_make_thread_row(const struct mproof_analysis *analysis, size_t index);

size_t mproof_count_roof_rows(const struct mproof_analysis *analysis);
size_t mproof_count_listed_metrics(const struct mproof_analysis *analysis);
