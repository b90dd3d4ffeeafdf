/*
 * Hidden directories in which the agents of several nodes agree on the profile's path, which only
 * some may have been told, and list who is yet to finish. There is one where the job began and one
 * beside the profile, because either folder may not be shared. With none, nothing here waits.
 */
#pragma once

#include <stdbool.h>

#include "agent/groups.h"

/* Lists the agent in its deepest group, in a directory inside `parent`. The arguments are kept. */
void mproof_rendezvous_enter(const char *parent, const char *job, const char *agent,
                             const struct mproof_groups *groups);

/* The one that was entered last, or NULL. */
const char *mproof_rendezvous_folder(void);

/* The first value that any agent proposed for a topic, or NULL. A NULL proposal only asks. */
char *mproof_rendezvous_agree(const char *topic, const char *proposal);

/* Lists the agent one level further up instead, so that the group there waits for it. */
void mproof_rendezvous_move_up(void);

/* Takes the agent off the list. The last to leave removes the directories. */
void mproof_rendezvous_leave(void);

/* True once all have left the agent's group at that level, or none has for `patience_seconds`. */
bool mproof_rendezvous_is_over(int level, double patience_seconds);
