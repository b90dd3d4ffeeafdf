/* Reads many profiles at once, each as a job of its own. */
#pragma once

#include <sys/stat.h>

#include "merge/jobs.h"

struct mproof_job_reading {
    struct mproof_job_row row; /* without its path and user */
    struct stat file;          /* all zeros if there is none */
    bool is_read;
    const char *complaints; /* whole lines for standard error, or NULL */
};

/* One reading for each path, or NULL, after a line, if the system refuses. It shows progress. */
struct mproof_job_reading *mproof_jobs_read(const char *const *paths, size_t count);
