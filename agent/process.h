/* The agent as a process: what it drops of the rank that started it, and what it keeps. */
#ifndef MPROOF_PROCESS_H
#define MPROOF_PROCESS_H

#include <stdbool.h>

/* Drops the rank's descriptors and CPU binding. Standard output and error stay, so mpirun waits. */
void mproof_process_detach(const char *start_folder);

/* Stops keeping the launcher waiting. */
void mproof_process_release_streams(void);

/* Whether a signal has warned, since the last call, that the job is about to be ended. */
bool mproof_process_was_warned(void);

#endif
