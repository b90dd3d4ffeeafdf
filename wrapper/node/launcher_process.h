/* The launcher's own process on this node. */
#pragma once

#include <sys/types.h>

/* 0 if it cannot be seen. */
pid_t mproof_launcher_find_hydra_proxy(void);

/*
 * A new descriptor for a pipe that the launcher itself reads and waits for, or -1. This is the only
 * pipe that the agent may hold while the job runs: the application may wait for any other to close.
 */
int mproof_launcher_open_pipe(void);
