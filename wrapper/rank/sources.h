/* The rank's FLOP and byte counts, whichever sources provide them. */
#pragma once

#include "wrapper/counters.h"

/* These choose among the sources by MPROOF_COUNTERS and by what works here, and drive them. */
void mproof_sources_prepare(const struct mproof_node_facts *facts);
/* True if one of them slows the application, as the software engine does. */
bool mproof_sources_start(struct mproof_record *record, const struct mproof_node_facts *facts);
void mproof_sources_stop(bool finalizing);

/*
 * The rank's counts since the start, all threads together. One caller at a time. Returns false,
 * leaving `totals` alone, where an unmarked boundary is not worth a reading.
 */
bool mproof_sources_read(struct mproof_stretch next, struct mproof_counts *totals);

/*
 * The rank's child processes, whose work the sources may miss. Call these before the agent is
 * started, and after PMPI_Init. Children that appear in between belong to mproof or to MPI, such as
 * the daemon of a job without a launcher, and are left out for good.
 */
void mproof_children_prepare(void);
void mproof_children_start(void);

/* Marks the record as undercounted if they have done a noticeable part of the work. No heap. */
void mproof_children_check(void);
