/* Starts the node's agent so that the application cannot notice. */
#ifndef MPROOF_NODE_SPAWN_H
#define MPROOF_NODE_SPAWN_H

#include "wrapper/node/launch.h"

/* The agent gets a copy of `listener`. Returns 0 or an errno value. */
int mproof_spawn_agent(const struct mproof_launch *launch, int listener);

#endif
