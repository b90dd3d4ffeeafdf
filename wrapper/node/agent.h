/* How a rank starts its agent, talks to it and waits for it. Results are 0 or an errno value. */
#pragma once

#include "wrapper/node/launch.h"
#include "wrapper/node/protocol.h"

/* Starts the agent, with a copy of `listener`, so that the application cannot notice. */
int mproof_spawn_agent(const struct mproof_launch *launch, int listener);

/* Joins this job's agent on this node, and starts it if there is none yet. */
int mproof_socket_join(const struct mproof_launch *launch, const int files[MPROOF_JOIN_FILES]);

/*
 * Sends a request to the agent last joined, with `file` unless that is negative. Unless `answer` is
 * NULL, it sleeps until the agent answers, for a bounded time.
 */
int mproof_socket_request(struct mproof_request request, int file, uint32_t *answer);

/* Once the rank has joined. Before that, neither exit nor mproof_node_leave waits. */
void mproof_node_watch_exit(struct mproof_link *link, const struct mproof_launch *launch);
