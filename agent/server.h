/* The agent's end of its socket: ranks join here, and hand over their regions. */
#ifndef MPROOF_SERVER_H
#define MPROOF_SERVER_H

#include "agent/part.h"

void mproof_server_open(void);

/* Makes mproof_server_serve return once when `file` becomes readable. It closes the file then. */
void mproof_server_wake_on(int file);

/* Sleeps until something happens or the time is up, and serves every request that has come. */
void mproof_server_serve(struct mproof_node *node, int timeout_ms);

/* Lets the ranks that have joined go on into MPI_Init. */
void mproof_server_answer(struct mproof_node *node);

/* A rank that comes later starts a new agent. */
void mproof_server_close(void);

#endif
