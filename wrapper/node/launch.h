/* What the launcher tells a process about its job, before MPI starts. */
#ifndef MPROOF_NODE_LAUNCH_H
#define MPROOF_NODE_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

struct mproof_launch {
    char job[48]; /* the same for all ranks of one MPI_COMM_WORLD, and safe in a file name */
    int world_size, local_ranks; /* 0 if not known */
    int local_rank;
    int hydra_proxy; /* its process, if positive */
    bool spawned;
    bool is_scheduled;     /* a scheduler kills whatever the job leaves behind */
    bool waits_for_output; /* the launcher returns only once the ranks' streams are closed */
};

struct mproof_launch mproof_launch_read(void);

#endif
