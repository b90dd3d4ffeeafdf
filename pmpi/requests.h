/* Follows requests: what a persistent one sends, and what a nonblocking receive really got. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "pmpi/arguments.h"
#include "wrapper/rank/arrivals.h"
#include "wrapper/rank/messages.h"

struct mproof_traffic {
    int64_t bytes;  /* as the profile shows them */
    int64_t volume; /* the bytes whose transfer the call may have to sit through */
    int planned_count;
    struct mproof_message *planned;    /* what a persistent request sends at each start */
    struct mproof_operation operation; /* the send or collective that the call begins */
    uint64_t inbox;                    /* of its receive */
    uint32_t parts;                    /* how many operations it has waited for */
    bool is_large;                     /* it has received a large message */
    bool is_alone;                     /* it is a collective of one rank */
};

MPROOF_INLINE void mproof_traffic_complete(struct mproof_traffic *traffic,
                                           const struct mproof_operation *operation)
{
    traffic->parts++;
    mproof_operation_complete(operation);
}

void mproof_traffic_plan(struct mproof_traffic *traffic, struct mproof_message message);

/* The serial number of the newest. */
extern _Atomic uint64_t mproof_last_request;

static inline int mproof_requests_count(const struct mproof_call *call)
{
    return mproof_arg_exists(call, MPROOF_ARG_LENGTH) ? mproof_arg_int(call, MPROOF_ARG_LENGTH) : 1;
}

/* In both families a Fortran status is a copy of the C one, given default-sized integers. */
MPROOF_INLINE void *mproof_requests_expose_statuses(struct mproof_call *call,
                                                    const struct mproof_entry *entry, void *room)
{
    bool many = entry->position[MPROOF_ARG_STATUSES];
    mproof_word *argument =
        &call->args[entry->position[many ? MPROOF_ARG_STATUSES : MPROOF_ARG_STATUS]];
    void *ignored = MPI_STATUS_IGNORE; /* in C, MPI_STATUSES_IGNORE is the same */
    if (entry->language != MPROOF_C) {
        void **known = (many ? mproof_mpi.no_statuses : mproof_mpi.no_status)[entry->language];
        if (!known || !*known || sizeof(MPI_Fint) != sizeof(int32_t))
            return NULL;
        ignored = *known;
    }
    if ((void *)*argument == ignored)
        *argument = (mproof_word)room;
    return (void *)*argument;
}

MPROOF_INLINE void mproof_requests_remember(struct mproof_call *call,
                                            const struct mproof_entry *entry)
{
    enum {
        FEW = 4 /* which a loop copies sooner than a call */
    };
    int count = mproof_requests_count(call);
    const void *given = mproof_arg_pointer(call, MPROOF_ARG_REQUESTS);
    if (count <= 0 || !given)
        return;
    size_t statuses = entry->position[MPROOF_ARG_STATUSES] ? count : 1;
    size_t bytes = statuses * sizeof(MPI_Status) + count * sizeof(MPI_Request);
    MPI_Status *room = (MPI_Status *)call->scratch;
    if (bytes > sizeof call->scratch && !(room = call->heap = malloc(bytes)))
        return;
    call->newest_request = mproof_last_request;
    MPI_Request *handles = call->requests = room + statuses;
    if (entry->language != MPROOF_C)
        for (int i = 0; i < count; i++)
            handles[i] = MPROOF_FROM_FORTRAN(Request, ((const MPI_Fint *)given)[i]);
    else if (count > FEW)
        memcpy(handles, given, count * sizeof *handles);
    else
        for (int i = 0; i < count; i++)
            handles[i] = ((const volatile MPI_Request *)given)[i];
    bool is_bare_waitall = entry->language == MPROOF_C && entry->behaviour == MPROOF_CALL_BLOCK &&
                           entry->position[MPROOF_ARG_STATUSES] &&
                           !entry->position[MPROOF_ARG_INDICES] &&
                           mproof_arg_pointer(call, MPROOF_ARG_STATUSES) == MPI_STATUSES_IGNORE;
    if (entry->payload == MPROOF_PAYLOAD_COMPLETE &&
        !(is_bare_waitall && mproof_library_minds_statuses(handles, count)))
        call->statuses = mproof_requests_expose_statuses(call, entry, room);
}

/* Notes the handles that the call will overwrite, and has it fill in statuses that are ignored. */
MPROOF_INLINE void mproof_requests_before(struct mproof_call *call,
                                          const struct mproof_entry *entry)
{
    call->entry = entry; /* as it was, but now the compiler knows */
    call->requests = call->statuses = call->heap = NULL;
    if (entry->position[MPROOF_ARG_REQUESTS])
        mproof_requests_remember(call, entry);
    else if (entry->position[MPROOF_ARG_STATUS] &&
             (entry->payload == MPROOF_PAYLOAD_RECEIVE || entry->position[MPROOF_ARG_TAG]))
        call->statuses = mproof_requests_expose_statuses(call, entry, call->scratch);
    else if (entry->position[MPROOF_ARG_OLDFILE])
        call->old_file = mproof_arg_file_at(call, MPROOF_ARG_OLDFILE);
}

static inline void mproof_requests_after(struct mproof_call *call)
{
    if (call->heap)
        free(call->heap);
}

/* What one of call->statuses reports. */
struct mproof_status_fields {
    int64_t bytes;
    int source, tag;
    bool is_cancelled;
} mproof_status_read(const struct mproof_call *call, int index);
int64_t mproof_status_bytes(const struct mproof_call *call, int index, bool of_file);

/* The volume of the requests that are under way, small ones aside. */
int64_t mproof_requests_pending_bytes(void);

/*
 * Enters the call's new request. A persistent one takes the traffic over, and a receive its bytes,
 * which are counted when they have arrived.
 */
void mproof_requests_add(const struct mproof_call *call, struct mproof_traffic *traffic);

/* Starts, completes or frees the call's requests. */
void mproof_requests_advance(const struct mproof_call *call, struct mproof_traffic *traffic);
