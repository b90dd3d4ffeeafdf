/*
 * Gets a node's figures into the profile at one path. A node that is the whole job writes the
 * profile itself. Others save a part, and the last to finish joins the parts; one that comes later
 * still adds its own. Whatever else is at the path is moved aside.
 */
#ifndef MPROOF_PUBLISH_H
#define MPROOF_PUBLISH_H

#include "merge/store/profile.h"
#include "wrapper/agent/lock.h"
#include "wrapper/agent/meeting.h"

struct mproof_destination {
    const char *job, *agent_name;
    char *path, *own_path, *parts_folder;
    struct mproof_folder_lock lock;
    bool uses_parts, has_profile;
};

struct mproof_destination mproof_destination_at(const char *path, const char *job,
                                                const char *agent_name);

/*
 * Returns 0 once the figures are safe, or an errno value. A final call waits, for a bounded time,
 * for the other nodes; the agent that then writes the profile prints the summary.
 */
int mproof_publish(struct mproof_destination *destination, const struct mproof_profile *part,
                   bool final, struct mproof_meeting *meeting);

/* Moves an earlier file aside, so that it cannot pass for the result if the job dies at once. */
void mproof_publish_make_way(struct mproof_destination *destination);

/* When publishing last got anywhere, on the monotonic clock. Any thread may ask. */
int64_t mproof_publish_progress_ns(void);

#endif
