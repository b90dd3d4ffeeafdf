/* The node type that a run is projected onto, as so many times what the run had. */
#pragma once

#include "merge/results.h"
#include "roofs/file.h"

struct mproof_peak_change {
    double before, after; /* GFLOP/s of all the job's nodes */
    const char *name;     /* of the run's own roof */
    bool is_guessed;
};

struct mproof_target {
    double cores;                         /* that the job would use, on all nodes together */
    double more_cores;                    /* this and the next two are factors */
    double bandwidth[MPROOF_LEVEL_COUNT]; /* infinite for a cache that it does not have */
    double l2_size, last_cache_size;      /* of all caches in use; unknown if either side is */
    struct mproof_peak_change peaks[MPROOF_PRECISIONS][MPROOF_WIDTHS][2]; /* without and with FMA */
    bool bandwidth_is_guessed[MPROOF_LEVEL_COUNT];
    MPROOF_LIST(const char *)
    guesses; /* whole sentences; not the peaks, which depend on the work */
};

/* Where the section is silent, the target is like the run's own nodes. */
struct mproof_target mproof_target_of(const struct mproof_analysis *measured,
                                      const struct mproof_roofs_section *section);
