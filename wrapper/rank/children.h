/* The CPU time of the rank's child processes, whose work the counters miss. */
#ifndef MPROOF_CHILDREN_H
#define MPROOF_CHILDREN_H

/*
 * Before the agent is started, and after PMPI_Init. Children that appear in between belong to
 * mproof or to MPI, such as the daemon of a job without a launcher, and are left out for good.
 */
void mproof_children_prepare(void);
void mproof_children_start(void);

/* Marks the record as undercounted if they have done a noticeable part of the work. No heap. */
void mproof_children_check(void);

#endif
