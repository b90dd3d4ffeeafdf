/* Who is in a communicator or window, in ranks of the whole job. */
#ifndef MPROOF_PEERS_H
#define MPROOF_PEERS_H

#include "pmpi/library.h"

struct mproof_peers {
    _Atomic uint64_t handles[2]; /* by which Fortran and C know it, as the cache has them */
    struct mproof_peers *next_spare;
    bool inter;
    int rank, size;  /* in the local group */
    int remote_size; /* of the group that its calls address: `size` unless it is `inter` */
    int neighbor_count;
    int *neighbors;          /* where neighbourhood collectives send, in their order */
    _Atomic int *world_rank; /* filled in on demand: see mproof_peers_world_rank */
};

/* Takes over the group of all ranks. */
void mproof_peers_start(MPI_Group world);
void mproof_peers_stop(void);

/* Those of a call that has succeeded. They last as long as its handle; NULL without memory. */
struct mproof_peers *mproof_peers_of(const struct mproof_call *call);

/* Negative for a process of another job. */
int mproof_peers_world_rank(const struct mproof_call *call, int peer);

#endif
