/* The rank's end of the agent's socket. These return 0 or an errno value. */
#ifndef MPROOF_NODE_SOCKET_H
#define MPROOF_NODE_SOCKET_H

#include "wrapper/node/launch.h"
#include "wrapper/node/protocol.h"

/* Joins this job's agent on this node, and starts it if there is none yet. */
int mproof_socket_join(const struct mproof_launch *launch, const int files[MPROOF_JOIN_FILES]);

/*
 * Sends a request to the agent last joined, with `file` unless that is negative. Unless `answer` is
 * NULL, it sleeps until the agent answers, for a bounded time.
 */
int mproof_socket_request(struct mproof_request request, int file, uint32_t *answer);

#endif
