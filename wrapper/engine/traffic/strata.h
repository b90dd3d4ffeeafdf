/* Charging traces for their traffic, in the current context and by their `leaves_cache`. */
#pragma once

#include "wrapper/engine/traffic/traffic.h"

enum {
    /* Below this ratio to the L1 bytes, no kernel is bound by DRAM. No guess claims to be better.
     */
    TRIFLE = WHOLE / 256
};

enum sight {
    UNWATCHED,
    WATCHED,
    WATCHED_UNSURE, /* of its stratum, so it is evidence for none */
};

void mproof_strata_charge(struct traffic *traffic, struct trace_traffic *trace, int64_t bytes,
                          enum sight sight);

/*
 * The trace has left the cache, halfway through these bytes on average, or come back just before
 * them: its first sample in data that fits was still new. But brief stops that windows, with their
 * closer samples, have never met are taken for glitches. False if there is no room.
 */
bool mproof_strata_charge_change(struct traffic *traffic, struct trace_traffic *trace,
                                 int64_t bytes, bool begins);

/* Adds the error of so many bytes that may have been charged to the wrong side of a change. */
void mproof_strata_doubt_change(struct traffic *traffic, struct trace_traffic *trace,
                                int64_t bytes);

/* For sampled lines that belong to no trace. Their bytes are also added to `moved_bytes`. */
void mproof_strata_charge_lines(struct traffic *traffic, uint32_t lines[ESTIMATED_KINDS],
                                int64_t moved_bytes[ESTIMATED_KINDS]);
