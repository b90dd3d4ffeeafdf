/* The parts of the agent's process, which main.c drives. */
#pragma once

#include <pthread.h>

#include "agent/part.h"

/*
 * process.c: the agent as a process. This drops the rank's descriptors and CPU binding. Standard
 * error stays if the rank passed it on. If not, the agent's lines are kept until
 * mproof_process_take_stream.
 */
void mproof_process_detach(const char *start_folder);

/* Makes a copy of `stream` the standard error, unless the agent has one. */
void mproof_process_take_stream(int stream);

/* Closes standard error, which the launcher or a filter may be waiting for. */
void mproof_process_release_stream(void);

/* Exits, but not before the rank that started the agent. */
_Noreturn void mproof_process_end(void);

/* A descriptor that becomes readable when a process ends; -1 before Linux 5.3. */
int mproof_process_open(pid_t process);

/* Whether a signal has warned, since the last call, that the job is about to be ended. */
bool mproof_process_got_signal(void);

/* server.c: the agent's end of its socket, where ranks join and hand over their regions. */
void mproof_server_open(void);

/* Makes mproof_server_serve return once when `file` becomes readable. It closes the file then. */
void mproof_server_wake_on(int file);

/* Sleeps until something happens or the time is up, and serves every request that has come. */
void mproof_server_serve(struct mproof_node *node, int timeout_ms);

/* Lets the ranks that have joined go on into MPI_Init. */
void mproof_server_answer(struct mproof_node *node);

/* A rank that comes later starts a new agent. */
void mproof_server_close(void);

/* hardware.c: the counters. This readies them, and comes before any rank is answered. */
void mproof_hardware_prepare(struct mproof_node *node);

/* At every tick, and after the last. Returns the milliseconds within which it wants the next. */
int mproof_hardware_observe(struct mproof_node *node);

/* Adds what only the node knows to a part that was built from it. */
void mproof_hardware_complete(const struct mproof_node *node, struct mproof_profile *part);

/*
 * saver.c builds and saves the node's part on a thread of its own, so that the agent goes on
 * serving the ranks, and can give up, when symbols are slow or the file system hangs.
 */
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
