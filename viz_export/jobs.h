/* A list of jobs, as text, JSON and CSV. */
#pragma once

#include "merge/jobs.h"
#include "viz_export/text/print.h"

void mproof_print_jobs(const struct mproof_page *page, const struct mproof_job_list *list);
void mproof_json_jobs(FILE *out, const struct mproof_job_list *list);

/* `table` is "jobs" or "programs". */
void mproof_csv_jobs(FILE *out, const struct mproof_job_list *list, const char *table);
