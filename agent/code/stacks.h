/* The time that functions and loops spent in their callees, from the sampled call stacks. */
#ifndef MPROOF_STACKS_H
#define MPROOF_STACKS_H

#include "agent/code/graph.h"

/* Sets `callee_ns` of every function, and of the loops of those that have a graph. */
void mproof_code_time_callees(struct mproof_part_builder *builder, struct node_code *code);

#endif
