/*
 * Each rule reads only arguments that MPI itself must read on this rank. Where MPI_IN_PLACE can
 * void one side of a collective, the other side is used, so no buffer is ever looked at.
 */
#include "pmpi/payload.h"

#include "pmpi/operations.h"
#include "wrapper/rank/call_timing.h"

_Atomic uint64_t mproof_type_sizes[1 << MPROOF_TYPE_CACHE_BITS];

/* One-sided bytes that this thread has started and not yet waited for. */
static MPROOF_THREAD_LOCAL int64_t unsettled_bytes;

static int64_t size_of(MPI_Datatype type)
{
    MPI_Count size = 0;
    mproof_mpi.Type_size_x(type, &size);
    return size > 0 ? size : 0;
}

/* A basic type's size is kept. Any other handle may be freed, and come back as a new type. */
int64_t mproof_payload_ask_size(const struct mproof_call *call, enum mproof_role role,
                                _Atomic uint64_t *slot)
{
    MPI_Datatype type = MPROOF_ARG_HANDLE(call, role, Type, MPI_Datatype);
    int64_t size = size_of(type);
    uint64_t handle = mproof_arg_identity(call, role);
    if (*slot >> CHAR_BIT != handle)
        *slot = handle << CHAR_BIT | (mproof_library_is_basic_type(type) ? size : 0);
    return size;
}

static int64_t block_bytes(const struct mproof_call *call, int block)
{
    if (!mproof_arg_exists(call, MPROOF_ARG_COUNTS))
        return mproof_payload_buffer_bytes(call);
    int64_t count = mproof_arg_count_at(call, MPROOF_ARG_COUNTS, block);
    if (count <= 0 || !mproof_arg_exists(call, MPROOF_ARG_TYPES))
        return mproof_payload_bytes(call, count, MPROOF_ARG_TYPE);
    return count * size_of(MPROOF_ARG_HANDLE_AT(call, MPROOF_ARG_TYPES, block, Type, MPI_Datatype));
}

static int64_t all_blocks_bytes(const struct mproof_call *call, int blocks)
{
    if (!mproof_arg_exists(call, MPROOF_ARG_COUNTS))
        return blocks * mproof_payload_buffer_bytes(call);
    int64_t sum = 0;
    bool one_type = !mproof_arg_exists(call, MPROOF_ARG_TYPES);
    for (int block = 0; block < blocks; block++)
        sum += one_type ? mproof_arg_count_at(call, MPROOF_ARG_COUNTS, block)
                        : block_bytes(call, block);
    return one_type ? mproof_payload_bytes(call, sum, MPROOF_ARG_TYPE) : sum;
}

static int64_t share_bytes(const struct mproof_call *call, const struct mproof_peers *peers)
{
    bool rooted = mproof_arg_exists(call, MPROOF_ARG_ROOT);
    int root = rooted ? mproof_arg_int(call, MPROOF_ARG_ROOT) : peers->rank;
    if (peers->inter)
        return root == MPI_ROOT || root == MPI_PROC_NULL ? 0 : mproof_payload_buffer_bytes(call);
    if (root != peers->rank)
        return mproof_payload_buffer_bytes(call);
    int64_t count = mproof_arg_exists(call, MPROOF_ARG_ROOTCOUNTS)
                        ? mproof_arg_count_at(call, MPROOF_ARG_ROOTCOUNTS, peers->rank)
                        : mproof_arg_count(call, MPROOF_ARG_ROOTCOUNT);
    return mproof_payload_bytes(call, count, MPROOF_ARG_ROOTTYPE);
}

static void add_message(const struct mproof_call *call, struct mproof_traffic *traffic, int peer,
                        int64_t bytes)
{
    traffic->bytes += bytes;
    struct mproof_message message = {mproof_peers_world_rank(call, peer), bytes};
    if (message.peer < 0)
        return;
    if (call->entry->behaviour == MPROOF_CALL_PREPARE)
        mproof_traffic_plan(traffic, message);
    else
        mproof_messages_add(message, call->entry->payload == MPROOF_PAYLOAD_FETCH);
}

static void measure_transfer(const struct mproof_call *call, struct mproof_traffic *traffic)
{
    int peer = mproof_arg_int(call, MPROOF_ARG_PEER);
    if (peer != MPI_PROC_NULL)
        add_message(call, traffic, peer, mproof_payload_buffer_bytes(call));
    if (mproof_arg_exists(call, MPROOF_ARG_WIN))
        unsettled_bytes += traffic->bytes;
}

static int64_t received_bytes(const struct mproof_call *call)
{
    if (call->statuses)
        return mproof_status_bytes(call, 0, mproof_arg_exists(call, MPROOF_ARG_FILE));
    bool from_nobody = mproof_arg_exists(call, MPROOF_ARG_PEER) &&
                       mproof_arg_int(call, MPROOF_ARG_PEER) == MPI_PROC_NULL;
    return from_nobody || !mproof_arg_exists(call, MPROOF_ARG_TYPE)
               ? 0
               : mproof_payload_buffer_bytes(call);
}

static void measure_collective(const struct mproof_call *call, struct mproof_traffic *traffic)
{
    const struct mproof_peers *peers = mproof_peers_of(call);
    if (!peers)
        return;
    switch (call->entry->payload) {
    case MPROOF_PAYLOAD_SHARE:
        traffic->bytes = share_bytes(call, peers);
        traffic->volume = traffic->bytes * peers->remote_size;
        break;
    case MPROOF_PAYLOAD_ALLTOALL:
        traffic->bytes = all_blocks_bytes(call, peers->remote_size);
        break;
    case MPROOF_PAYLOAD_REDUCE_SCATTER:
        traffic->bytes = all_blocks_bytes(call, peers->size);
        break;
    default:
        for (int i = 0; i < peers->neighbor_count; i++)
            if (peers->neighbors[i] != MPI_PROC_NULL)
                add_message(call, traffic, peers->neighbors[i], block_bytes(call, i));
    }
}

/* For a call that sends, receives or probes a message, or does both of the first two. */
static void begin_messages(const struct mproof_call *call, struct mproof_traffic *traffic)
{
    const struct mproof_entry *entry = call->entry;
    const struct mproof_peers *peers = mproof_peers_of(call);
    if (!peers || entry->position[MPROOF_ARG_PARTITIONS])
        return;
    bool sends = entry->payload == MPROOF_PAYLOAD_SEND;
    if (sends && mproof_arg_int(call, MPROOF_ARG_PEER) != MPI_PROC_NULL) {
        traffic->operation = mproof_operations_message(
            mproof_operations_inbox(peers, mproof_arg_int(call, MPROOF_ARG_PEER)), peers->rank,
            mproof_arg_int(call, MPROOF_ARG_TAG), traffic->bytes);
        if (traffic->operation.series && entry->behaviour != MPROOF_CALL_PREPARE)
            mproof_operation_begin(&traffic->operation);
    }
    uint64_t inbox = mproof_operations_inbox(peers, peers->rank);
    if (entry->position[MPROOF_ARG_STATUS])
        mproof_operations_receive(call, 0, inbox, mproof_timing_arrival(), traffic);
    else if (entry->payload == MPROOF_PAYLOAD_RECEIVE)
        traffic->inbox = inbox;
}

void mproof_payload_measure(const struct mproof_call *call, struct mproof_traffic *traffic)
{
    switch (call->entry->payload) {
    case MPROOF_PAYLOAD_NONE:
    case MPROOF_PAYLOAD_CLAIM:
        break;
    case MPROOF_PAYLOAD_ROOTED:
        if (mproof_arg_int(call, MPROOF_ARG_ROOT) != MPI_PROC_NULL)
            traffic->bytes = mproof_payload_buffer_bytes(call);
        break;
    case MPROOF_PAYLOAD_BUFFER:
        traffic->bytes = mproof_payload_buffer_bytes(call);
        break;
    case MPROOF_PAYLOAD_SEND:
    case MPROOF_PAYLOAD_FETCH:
        measure_transfer(call, traffic);
        break;
    case MPROOF_PAYLOAD_RECEIVE:
        traffic->bytes = received_bytes(call);
        break;
    case MPROOF_PAYLOAD_SETTLE:
        traffic->volume = unsettled_bytes;
        unsettled_bytes = 0;
        break;
    case MPROOF_PAYLOAD_START:
    case MPROOF_PAYLOAD_COMPLETE:
    case MPROOF_PAYLOAD_FORGET:
        mproof_requests_advance(call, traffic);
        break;
    default:
        measure_collective(call, traffic);
    }
    if (traffic->volume < traffic->bytes)
        traffic->volume = traffic->bytes;
    if (mproof_arg_exists(call, MPROOF_ARG_TAG))
        begin_messages(call, traffic);
    else if (mproof_entry_is_collective(call->entry))
        mproof_operations_collective(call, traffic);
    traffic->operation.posted_ticks = mproof_timing_arrival();
    if (mproof_arg_exists(call, MPROOF_ARG_REQUEST))
        mproof_requests_add(call, traffic);
    else if (traffic->operation.series)
        mproof_traffic_complete(traffic, &traffic->operation);
}
