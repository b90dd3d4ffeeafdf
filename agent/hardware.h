/* The agent's part in counting with hardware: the validation for the ranks, and the controllers. */
#ifndef MPROOF_AGENT_HARDWARE_H
#define MPROOF_AGENT_HARDWARE_H

#include "agent/part.h"

/* Before the first rank is answered. */
void mproof_hardware_prepare(struct mproof_node *node);

/* At every tick, and after the last. Returns the milliseconds within which it wants the next. */
int mproof_hardware_observe(struct mproof_node *node);

/* Adds what only the node knows to a part that was built from it. */
void mproof_hardware_complete(const struct mproof_node *node, struct mproof_profile *part);

#endif
