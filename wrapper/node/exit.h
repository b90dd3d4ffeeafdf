/*
 * Unless the launcher waits for the agent, a rank that ends waits for its figures to be saved, for
 * a bounded time: a scheduler, or the end of a container, kills the agent once the ranks are gone.
 */
#ifndef MPROOF_NODE_EXIT_H
#define MPROOF_NODE_EXIT_H

#include "wrapper/node/launch.h"
#include "wrapper/node/protocol.h"

/* Once the rank has joined. Before that, neither exit nor mproof_node_leave waits. */
void mproof_node_watch_exit(struct mproof_link *link, const struct mproof_launch *launch);

#endif
