/* Many jobs at a glance: one row for each, and totals by program. See results.h for the rules. */
#pragma once

#include "merge/results.h"

/* What a job, or all jobs of a program, used. A total leaves out the jobs whose figure is unknown.
 */
struct mproof_usage {
    double core_hours;
    double parallel_efficiency, roof_share; /* of a total: the mean, weighted by core-hours */
    double core_hours_at_stake;             /* by the first finding; 0 if there is none */
    bool roof_share_estimated;
};

struct mproof_job_row {
    const char *path, *user;
    const char *date; /* of its start, in UTC, as in 2026-03-01T14:05:09Z */
    const char *id, *program;
    const char *node_type;  /* joined by commas, if there are several */
    double started_seconds; /* since the Unix epoch */
    double nodes, ranks, cores, seconds;
    struct mproof_usage usage;
    const char *finding, *finding_title; /* the kind and the title of its first advice */
    bool complete;
};

struct mproof_program_row {
    const char *program;
    double jobs;
    struct mproof_usage usage;
};

struct mproof_job_list {
    MPROOF_LIST(struct mproof_job_row) jobs;         /* the most core-hours at stake first */
    MPROOF_LIST(struct mproof_program_row) programs; /* likewise */
    struct mproof_program_row total;
};

/* The row of an analysed job, without its path and user, which only the file system knows. */
struct mproof_job_row mproof_job_row_of(const struct mproof_analysis *analysis);

/* Sorts the jobs and adds up the totals. */
void mproof_job_list_finish(struct mproof_job_list *list);

/* What a job's user would call its program: for Python, the script or module. NULL if unknown. */
const char *mproof_job_program(const struct mproof_job *job);
