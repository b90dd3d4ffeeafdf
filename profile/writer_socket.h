/*
 * After a failure a launcher may return a moment before the agent has saved. So an agent listens on
 * a socket named after the profile's path, and a reader on that node waits until it has saved
 * afresh and hangs up.
 */
#ifndef MPROOF_WRITER_SOCKET_H
#define MPROOF_WRITER_SOCKET_H

#include <stdbool.h>

/* A listener that never blocks; -1 if there can be none. */
int mproof_writer_listen(const char *path);

/* Whether an agent has just saved. Returns at once if nobody listens, or else within seconds. */
bool mproof_writer_await(const char *path);

#endif
