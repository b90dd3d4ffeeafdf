/*
 * Builds and saves the node's part on a thread of its own, so that the agent goes on serving and
 * sampling the ranks, and can give up, when symbols are slow or the file system hangs.
 */
#ifndef MPROOF_SAVER_H
#define MPROOF_SAVER_H

#include <pthread.h>

#include "agent/server.h"

enum mproof_saver_task {
    MPROOF_CLAIM_PATH, /* the first */
    MPROOF_SAVE_SO_FAR,
    MPROOF_SAVE_FINAL,
};

struct mproof_saver {
    struct mproof_node snapshot;
    enum mproof_saver_task task;
    bool has_thread;
    pthread_t thread;
    int finished; /* a pipe's end, closed to wake the server */
    _Atomic bool busy;
    int64_t cpu_ns[2]; /* what the last two saves cost */
};

/* Only while it is not busy. The server wakes when the save is done. */
void mproof_saver_start(struct mproof_saver *saver, const struct mproof_node *node,
                        enum mproof_saver_task task);

#endif
