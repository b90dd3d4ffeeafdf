/*
 * Gets a node's figures into the profile at one path. A node that is the whole job writes the
 * profile itself. Others save a part, and the last to finish joins the parts; one that comes later
 * still adds its own. Whatever else is at the path is moved aside.
 */
#ifndef MPROOF_PUBLISH_H
#define MPROOF_PUBLISH_H

#include "agent/lock.h"
#include "agent/meeting.h"
#include "profile/profile.h"

struct mproof_destination {
    const char *job, *agent_name;
    char *path, *own_path, *parts_folder;
    struct mproof_folder_lock lock;
    bool uses_parts, has_profile;
    bool has_completed; /* also by a save before the last, if the ranks ended during it */
};

struct mproof_destination mproof_destination_at(const char *path, const char *job,
                                                const char *agent_name);

/* Moves an earlier file aside, so that it cannot pass for the result. */
void mproof_publish_claim(struct mproof_destination *destination);

/* Removes the job's placeholder, if nothing was saved in its place. */
void mproof_publish_withdraw(struct mproof_destination *destination);

/* Returns 0 once the figures are safe, or an errno value. Whoever ends a profile prints the
 * summary. */
int mproof_publish(struct mproof_destination *destination, const struct mproof_profile *part,
                   bool final, struct mproof_meeting *meeting);

/* After the final part is safe and the meeting left: waits for the other nodes, for a bounded time.
 */
void mproof_publish_join(struct mproof_destination *destination, const struct mproof_profile *part,
                         struct mproof_meeting *meeting);

/* When publishing last got anywhere, on the monotonic clock. Any thread may ask. */
int64_t mproof_publish_progress_ns(void);

#endif
