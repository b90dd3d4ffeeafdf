/*
 * What is known of a communicator or window hangs on it as an attribute, so that MPI says when it
 * is freed, by whatever route. A cache saves the attribute look-up.
 */
#include "pmpi/peers.h"

#include <stdlib.h>
#include <string.h>

#include "wrapper/recording.h"

enum {
    UNKNOWN = 0, /* `world_rank` holds ranks plus BIAS, so that fresh memory means unknown */
    BIAS = 2,
};

static MPI_Group world_group;
static int comm_key = MPI_KEYVAL_INVALID, win_key = MPI_KEYVAL_INVALID;
static mproof_lock attribute_lock;

/* Any thread may still be looking at an entry, so those are used again but never freed. */
struct mproof_peers *_Atomic mproof_peers_cache[1 << MPROOF_PEERS_CACHE_BITS];
static struct mproof_peers *_Atomic spare;

static int forget(struct mproof_peers *peers)
{
    peers->handles[0] = peers->handles[1] = 0;
    free(peers->neighbors);
    free(peers->world_rank);
    for (peers->next_spare = spare;
         !atomic_compare_exchange_weak(&spare, &peers->next_spare, peers);)
        continue;
    return MPI_SUCCESS;
}

static int forget_comm(MPI_Comm comm, int key, void *peers, void *state)
{
    (void)comm, (void)key, (void)state;
    return forget(peers);
}

static int forget_win(MPI_Win win, int key, void *peers, void *state)
{
    (void)win, (void)key, (void)state;
    return forget(peers);
}

static int skip_comm_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *copied)
{
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    *copied = 0;
    return MPI_SUCCESS;
}

static int skip_win_copy(MPI_Win win, int key, void *state, void *in, void *out, int *copied)
{
    (void)win, (void)key, (void)state, (void)in, (void)out;
    *copied = 0;
    return MPI_SUCCESS;
}

void mproof_peers_start(MPI_Group world)
{
    world_group = world;
    mproof_mpi.Comm_create_keyval(skip_comm_copy, forget_comm, &comm_key, NULL);
    mproof_mpi.Win_create_keyval(skip_win_copy, forget_win, &win_key, NULL);
}

void mproof_peers_stop(void)
{
    mproof_mpi.Group_free(&world_group);
    memset(mproof_peers_cache, 0, sizeof mproof_peers_cache);
}

/* Under the lock, so that no other thread takes a spare one meanwhile. */
static struct mproof_peers *new_peers(int size, int remote_size)
{
    _Atomic int *world_rank = calloc(remote_size, sizeof *world_rank);
    struct mproof_peers *peers = world_rank ? spare : NULL;
    while (peers && !atomic_compare_exchange_weak(&spare, &peers, peers->next_spare))
        continue;
    if (!peers && !(world_rank && (peers = malloc(sizeof *peers)))) {
        free(world_rank);
        return NULL;
    }
    *peers =
        (struct mproof_peers){.size = size, .remote_size = remote_size, .world_rank = world_rank};
    return peers;
}

static void list_neighbors(MPI_Comm comm, struct mproof_peers *peers)
{
    int topology, in = 0, out = 0, weighted;
    mproof_mpi.Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        mproof_mpi.Cartdim_get(comm, &out);
        out *= 2;
    } else if (topology == MPI_GRAPH) {
        mproof_mpi.Graph_neighbors_count(comm, peers->rank, &out);
    } else if (topology == MPI_DIST_GRAPH) {
        mproof_mpi.Dist_graph_neighbors_count(comm, &in, &out, &weighted);
    }
    /* A distributed graph also returns its sources, and weights for both. */
    int *list = out ? calloc(2 * ((size_t)in + out), sizeof *list) : NULL;
    if (!list)
        return;
    if (topology == MPI_CART)
        for (int i = 0; i < out; i += 2)
            mproof_mpi.Cart_shift(comm, i / 2, 1, &list[i], &list[i + 1]);
    else if (topology == MPI_GRAPH)
        mproof_mpi.Graph_neighbors(comm, peers->rank, out, list);
    else
        mproof_mpi.Dist_graph_neighbors(comm, in, list + out, list + out + in, out, list,
                                        list + out + in + in);
    peers->neighbors = list;
    peers->neighbor_count = out;
}

/* Three members tell the groups of a real program apart, where all would take long to look up. */
static uint64_t name_group(MPI_Group group, int size)
{
    int members[] = {0, size / 2, size - 1}, in_world[3];
    mproof_mpi.Group_translate_ranks(group, 3, members, world_group, in_world);
    if (in_world[0] < 0 || in_world[1] < 0 || in_world[2] < 0)
        return 0;
    return mproof_hash(MPROOF_HASH_START + size, in_world, sizeof in_world);
}

static struct mproof_peers *peers_of_comm(MPI_Comm comm)
{
    struct mproof_peers *peers;
    int found, inter, size, remote_size;
    mproof_mpi.Comm_get_attr(comm, comm_key, &peers, &found);
    if (found)
        return peers;
    mproof_mpi.Comm_test_inter(comm, &inter);
    mproof_mpi.Comm_size(comm, &size);
    (inter ? mproof_mpi.Comm_remote_size : mproof_mpi.Comm_size)(comm, &remote_size);
    if (!(peers = new_peers(size, remote_size)))
        return NULL;
    peers->inter = inter;
    mproof_mpi.Comm_rank(comm, &peers->rank);
    if (!inter) {
        MPI_Group group;
        mproof_mpi.Comm_group(comm, &group);
        peers->group_name = name_group(group, size);
        mproof_mpi.Group_free(&group);
    }
    list_neighbors(comm, peers);
    mproof_mpi.Comm_set_attr(comm, comm_key, peers);
    return peers;
}

static struct mproof_peers *peers_of_win(MPI_Win win)
{
    struct mproof_peers *peers;
    int found, size;
    mproof_mpi.Win_get_attr(win, win_key, &peers, &found);
    if (found)
        return peers;
    MPI_Group group;
    mproof_mpi.Win_get_group(win, &group);
    mproof_mpi.Group_size(group, &size);
    if ((peers = new_peers(size, size))) {
        peers->group_name = name_group(group, size);
        mproof_mpi.Win_set_attr(win, win_key, peers);
    }
    mproof_mpi.Group_free(&group);
    return peers;
}

static MPI_Comm comm_of(const struct mproof_call *call)
{
    return MPROOF_ARG_HANDLE(call, MPROOF_ARG_COMM, Comm, MPI_Comm);
}

static MPI_Win win_of(const struct mproof_call *call)
{
    return MPROOF_ARG_HANDLE(call, MPROOF_ARG_WIN, Win, MPI_Win);
}

__attribute__((cold)) struct mproof_peers *mproof_peers_look_up(const struct mproof_call *call,
                                                                uint64_t handle)
{
    mproof_lock_take(&attribute_lock);
    struct mproof_peers *peers = mproof_arg_exists(call, MPROOF_ARG_WIN)
                                     ? peers_of_win(win_of(call))
                                     : peers_of_comm(comm_of(call));
    if (peers)
        peers->handles[mproof_call_is_c(call)] = handle;
    mproof_lock_release(&attribute_lock);
    return peers;
}

__attribute__((cold)) static int translate(const struct mproof_call *call, bool inter, int peer)
{
    MPI_Group group;
    if (mproof_arg_exists(call, MPROOF_ARG_WIN))
        mproof_mpi.Win_get_group(win_of(call), &group);
    else
        (inter ? mproof_mpi.Comm_remote_group : mproof_mpi.Comm_group)(comm_of(call), &group);
    int world_rank = MPI_UNDEFINED;
    mproof_mpi.Group_translate_ranks(group, 1, &peer, world_group, &world_rank);
    mproof_mpi.Group_free(&group);
    return world_rank < 0 ? -1 : world_rank;
}

int mproof_peers_world_rank(const struct mproof_call *call, int peer)
{
    struct mproof_peers *peers = mproof_peers_of(call);
    if (!peers || peer < 0 || peer >= peers->remote_size)
        return -1;
    if (peers->world_rank[peer] == UNKNOWN)
        peers->world_rank[peer] = translate(call, peers->inter, peer) + BIAS;
    return peers->world_rank[peer] - BIAS;
}
