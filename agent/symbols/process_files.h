/*
 * The files that name a rank's code. The agent keeps its program and libraries open, because people
 * rebuild or delete them while the job runs.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* For each rank, while it lives. One thread calls this; another may call the rest meanwhile. */
void mproof_process_files_hold(pid_t pid);

/*
 * The held descriptor of the file that had this path and st_mtim, or -1. `modified_ns` is -1 for a
 * file that was already gone when the rank looked.
 */
int mproof_process_files_find(const char *path, int64_t modified_ns);

/* The perf map that this process has written, or NULL. The caller closes it. */
FILE *mproof_process_files_perf_map(pid_t pid);
