/* Who is in a communicator or window, in ranks of the whole job. */
#pragma once

#include "common/hash.h"
#include "pmpi/arguments.h"

enum {
    MPROOF_PEERS_CACHE_BITS = 10
};

struct mproof_peers {
    _Atomic uint64_t handles[2]; /* by which Fortran and C know it, as the cache has them */
    struct mproof_peers *next_spare;
    bool inter;
    uint64_t group_name; /* the same on all its ranks; 0 if they are not one group of this job */
    int rank, size;      /* in the local group */
    int remote_size;     /* of the group that its calls address: `size` unless it is `inter` */
    int neighbor_count;
    int *neighbors;          /* where neighbourhood collectives send, in their order */
    _Atomic int *world_rank; /* filled in on demand: see mproof_peers_world_rank */
};

/* Takes over the group of all ranks. */
void mproof_peers_start(MPI_Group world);
void mproof_peers_stop(void);

extern struct mproof_peers *_Atomic mproof_peers_cache[1 << MPROOF_PEERS_CACHE_BITS];
struct mproof_peers *mproof_peers_look_up(const struct mproof_call *call, uint64_t handle);

/* Those of a call that has succeeded. They last as long as its handle; NULL without memory. */
MPROOF_INLINE struct mproof_peers *mproof_peers_of(const struct mproof_call *call)
{
    bool is_win = mproof_arg_exists(call, MPROOF_ARG_WIN), is_c = mproof_call_is_c(call);
    uint64_t handle =
        ~(2 * mproof_arg_identity(call, is_win ? MPROOF_ARG_WIN : MPROOF_ARG_COMM) + is_win);
    struct mproof_peers *_Atomic *slot =
        &mproof_peers_cache[mproof_hash_bucket(handle, MPROOF_PEERS_CACHE_BITS)];
    struct mproof_peers *peers = *slot;
    if (!peers || peers->handles[is_c] != handle)
        *slot = peers = mproof_peers_look_up(call, handle);
    return peers;
}

/* Negative for a process of another job. */
int mproof_peers_world_rank(const struct mproof_call *call, int peer);
