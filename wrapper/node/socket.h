/* The rank's end of the agent's socket. Functions that return an int give 0 or an errno value. */
#ifndef MPROOF_NODE_SOCKET_H
#define MPROOF_NODE_SOCKET_H

#include "wrapper/node/launch.h"
#include "wrapper/node/protocol.h"

/* Connects to this job's agent on this node, and starts it if there is none yet. */
int mproof_socket_open(const struct mproof_launch *launch, int *connection);

/* Connects again, without waiting; -1 if the agent has gone. */
int mproof_socket_reopen(void);

int mproof_socket_send(int connection, struct mproof_request request, const int *files,
                       size_t file_count);

/* Sleeps, for a bounded time, until the agent answers. */
int mproof_socket_receive(int connection, uint32_t *answer);

#endif
