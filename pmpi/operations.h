/* Which series of wrapper/rank/arrivals.h a call's messages or collective belong to. */
#pragma once

#include "pmpi/peers.h"
#include "pmpi/requests.h"

enum {
    /* No MPI library buffers a message of this size: its sender stays until it has been moved. */
    MPROOF_LARGE_BYTES = 65 << 10
};

/* Whether all ranks of a communicator, window or file make this call, blocking or not. */
MPROOF_INLINE bool mproof_entry_is_collective(const struct mproof_entry *entry)
{
    const uint8_t *has = entry->position;
    if (has[MPROOF_ARG_FILE] || has[MPROOF_ARG_OLDFILE])
        return entry->behaviour != MPROOF_CALL_IO;
    if (has[MPROOF_ARG_WIN])
        return entry->behaviour == MPROOF_CALL_SYNC;
    return has[MPROOF_ARG_COMM] && !has[MPROOF_ARG_TAG] &&
           (entry->behaviour >= MPROOF_CALL_BLOCK || has[MPROOF_ARG_REQUEST]);
}

/* A file has no attributes to say who opened it, so that is kept here. */
void mproof_operations_open_file(const struct mproof_call *call, const struct mproof_peers *peers);
struct mproof_operation mproof_operations_of_file(const struct mproof_call *call);

/* Begins a call's collective, or for a persistent one only names its series. */
MPROOF_INLINE void mproof_operations_collective(const struct mproof_call *call,
                                                struct mproof_traffic *traffic)
{
    const struct mproof_entry *entry = call->entry;
    struct mproof_operation *operation = &traffic->operation;
    const struct mproof_peers *peers;
    if (entry->position[MPROOF_ARG_FILE] || entry->position[MPROOF_ARG_OLDFILE]) {
        *operation = mproof_operations_of_file(call);
    } else if ((peers = mproof_peers_of(call))) {
        if (entry->position[MPROOF_ARG_NEWFILE])
            mproof_operations_open_file(call, peers);
        /* Where all ranks pass the same size, a few large calls are not lost among many small. */
        bool is_large =
            traffic->bytes >= MPROOF_LARGE_BYTES &&
            (entry->payload == MPROOF_PAYLOAD_BUFFER || entry->payload == MPROOF_PAYLOAD_ROOTED);
        operation->series = peers->group_name ? peers->group_name + is_large : 0;
        operation->members = peers->size + peers->inter;
    }
    traffic->is_alone = operation->members == 1;
    if (!operation->series || traffic->is_alone) {
        operation->series = 0;
        return;
    }
    operation->series ^= (uint64_t)(entry->function + 1) << 54;
    if (entry->behaviour != MPROOF_CALL_PREPARE)
        mproof_operation_begin(operation);
}

/* Names the messages that come to one rank of a communicator; 0 if they cannot be matched. */
static inline uint64_t mproof_operations_inbox(const struct mproof_peers *peers, int rank)
{
    return peers && peers->group_name ? peers->group_name + ((uint64_t)(rank + 1) << 29) : 0;
}

/*
 * Messages with different tags may overtake each other. Only a tag's low bits are used, since some
 * programs take a new one for each step.
 */
static inline struct mproof_operation mproof_operations_message(uint64_t inbox, int source, int tag,
                                                                int64_t bytes)
{
    uint64_t kind = (uint64_t)source << 4 | (tag & 7) << 1 | (bytes >= MPROOF_LARGE_BYTES);
    return (struct mproof_operation){.series = inbox ? inbox + kind : 0, .members = 2};
}

/* Begins and completes the message that one of call->statuses reports. */
void mproof_operations_receive(const struct mproof_call *call, int status, uint64_t inbox,
                               int64_t posted_ticks, struct mproof_traffic *traffic);
