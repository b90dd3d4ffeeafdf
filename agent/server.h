/* The agent's end of its socket: ranks join here, and hand over their regions. */
#ifndef MPROOF_SERVER_H
#define MPROOF_SERVER_H

#include "agent/part.h"

struct mproof_server {
    int events;      /* epoll */
    int listener;    /* -1 once closed */
    uint32_t joined; /* how many ranks ever have */
};

void mproof_server_open(struct mproof_server *server, int listener);

/* Makes mproof_server_serve return once when `file` becomes readable. It closes the file then. */
void mproof_server_wake_on(const struct mproof_server *server, int file);

/* Sleeps until something happens or the time is up, and serves every request that has come. */
void mproof_server_serve(struct mproof_server *server, struct mproof_node *node, int timeout_ms);

/* Lets the ranks that have joined go on into MPI_Init. */
void mproof_server_answer(struct mproof_node *node);

/* A rank that comes later starts a new agent. */
void mproof_server_close(struct mproof_server *server);

#endif
