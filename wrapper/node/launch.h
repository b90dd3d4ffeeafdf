/* What the launcher tells a process about its job, before MPI starts. */
#pragma once

#include <stdbool.h>

struct mproof_launch {
    char job[48]; /* the same for all ranks of one MPI_COMM_WORLD, and safe in a file name */
    int world_size, local_ranks; /* 0 if not known */
    int local_rank;
    bool spawned;
    bool is_ambiguous; /* two worlds that run at once may have this same name */
    bool is_scheduled; /* a scheduler kills whatever the job leaves behind */
    bool is_launched;  /* by mpirun or Hydra, as far as the variables tell */
};

/*
 * `world_size` is what MPI says, or 0 before it has started. Variables may have been inherited from
 * a process of another world, so the job's name can change once the size is known. `namesakes` is
 * how many worlds of the same name already have this rank.
 */
struct mproof_launch mproof_launch_read(int world_size, int namesakes);
