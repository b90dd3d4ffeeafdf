/*
 * Gets a node's figures into the job's profile. A node that is the whole job writes the profile
 * itself. Others save a part, and the parts are joined as collect.h says; a node that comes later
 * still adds its own. Whatever else is at the path is moved aside. The agents of a job agree
 * through the file system alone. Only one thread at a time may call these, unless it says
 * otherwise.
 */
#pragma once

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/hash.h"
#include "profile/file.h"

struct mproof_publish_job {
    const char *name, *start_folder, *host;
    uint32_t world_size; /* as the launcher tells it to every node; 0 if it does not */
    bool is_spawned, on_several_nodes;
};

/* Call it before the ranks enter MPI_Init, which none leaves until all agents have called it. */
void mproof_publish_open(struct mproof_publish_job job);

/* A directory of this job's own that its agents share, or NULL on one node. It goes with the job.
 */
const char *mproof_publish_rendezvous(void);

/* Fixes the path, and moves an earlier file aside so that it cannot pass for the result. */
void mproof_publish_claim(const char *program);

/* Returns once the figures are safe. Failures are reported here. */
void mproof_publish_save(const struct mproof_profile *part, bool final);

/* May wait for other nodes, for a bounded time. `part` is the final one, if there is one. */
void mproof_publish_close(const struct mproof_profile *part);

/* The lines that a job prints on standard error once its profile is written. */
void mproof_summary_print(const struct mproof_profile *profile, const char *path);

/* Any thread may call these three, and they never block. */
void mproof_publish_put_placeholder(void);
int mproof_publish_accept_reader(void);   /* a connection, or -1 */
int64_t mproof_publish_progress_ns(void); /* when saving last got anywhere; monotonic */

/*
 * After a failure, a launcher may return before the agents have saved. Two things tell a reader to
 * wait. The first is a placeholder: a dangling link at the profile's path, which a shell's pattern
 * finds but nothing can open. A healthy job has none, as it might trip over it in its own folder.
 */
#define MPROOF_PLACEHOLDER_PREFIX "not-yet-saved-by-job-"

/* The label's job is empty if there is no placeholder at the path. */
static inline struct mproof_file_label mproof_placeholder_read(const char *path)
{
    struct mproof_file_label label = {0};
    char target[sizeof(MPROOF_PLACEHOLDER_PREFIX) - 1 + sizeof(label.job)] = "";
    if (readlink(path, target, sizeof(target) - 1) > 0)
        sscanf(target, MPROOF_PLACEHOLDER_PREFIX "%63s", label.job);
    return label;
}

/*
 * The second is an abstract socket named after the path. The agent saves afresh for a reader that
 * connects, and then hangs up. The folder is named by its inode, as its path has many spellings.
 */
static inline struct sockaddr_un mproof_readers_address(const char *path)
{
    const char *name = basename(path);
    char folder[4096];
    struct stat status = {0};
    snprintf(folder, sizeof(folder), "%.*s.", (int)(name - path), path);
    stat(folder, &status);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "mproof-%u-%llx-%llx-%llx",
             geteuid(), (unsigned long long)status.st_dev, (unsigned long long)status.st_ino,
             (unsigned long long)mproof_hash(MPROOF_HASH_START, name, strlen(name)));
    return address;
}
