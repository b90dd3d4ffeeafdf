/* The agent as a process: what it drops of the rank that started it, and what it keeps. */
#ifndef MPROOF_AGENT_PROCESS_H
#define MPROOF_AGENT_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Drops the rank's descriptors and CPU binding. Standard error stays if the rank passed it on. If
 * not, the agent's lines are kept until mproof_process_take_stream.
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

#endif
