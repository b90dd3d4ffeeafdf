/*
 * Builds and saves the node's part on a thread of its own, so that the agent goes on serving and
 * sampling the ranks, and can give up, when symbols are slow or the file system hangs.
 */
#ifndef MPROOF_SAVER_H
#define MPROOF_SAVER_H

#include <pthread.h>

#include "wrapper/agent/output.h"
#include "wrapper/agent/server.h"

struct mproof_saver {
    struct mproof_output output;
    struct mproof_node snapshot;
    bool final, has_thread;
    pthread_t thread;
    int finished; /* a pipe's end, closed to wake the server */
    _Atomic bool busy;
    int64_t cpu_ns[2]; /* what the last two saves cost */
};

/* Only while it is not busy. The server wakes when the save is done. */
void mproof_saver_start(struct mproof_saver *saver, const struct mproof_node *node, bool final,
                        const struct mproof_server *server);

#endif
