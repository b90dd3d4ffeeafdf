/*
 * After a failure a launcher may return a moment before the agents on other nodes have saved. A
 * reader cannot tell that from a job that still runs, so it watches the job's files for a while.
 */
#ifndef MPROOF_LAST_SAVES_H
#define MPROOF_LAST_SAVES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct mproof_last_saves {
    const char *path;
    struct stat profile; /* as it was when last read */
    size_t final_parts;
    int64_t started_ms, deadline_ms;
};

/* Call it before first reading the profile. */
struct mproof_last_saves mproof_last_saves_watch(const char *path);

/* True as soon as the profile is worth reading again; false once the job has been quiet. */
bool mproof_last_saves_await(struct mproof_last_saves *watch, const char *parts_folder);

#endif
