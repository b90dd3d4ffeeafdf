/* Follows requests: what a persistent one sends, and what a nonblocking receive really got. */
#ifndef MPROOF_REQUESTS_H
#define MPROOF_REQUESTS_H

#include <stdlib.h>

#include "pmpi/arguments.h"
#include "wrapper/rank/messages.h"

struct mproof_traffic {
    int64_t bytes;  /* as the profile shows them */
    int64_t volume; /* the bytes whose transfer the call may have to sit through */
    int planned_count;
    struct mproof_message *planned; /* what a persistent request sends at each start */
};

void mproof_traffic_plan(struct mproof_traffic *traffic, struct mproof_message message);

void mproof_requests_remember(struct mproof_call *call);
void *mproof_requests_expose_statuses(struct mproof_call *call, void *room);

/* Notes the handles that the call will overwrite, and has it fill in statuses that are ignored. */
static inline void mproof_requests_before(struct mproof_call *call)
{
    call->requests = call->statuses = call->heap = NULL;
    if (mproof_arg_exists(call, MPROOF_ARG_REQUESTS))
        mproof_requests_remember(call);
    else if (call->entry->payload == MPROOF_PAYLOAD_RECEIVE &&
             mproof_arg_exists(call, MPROOF_ARG_STATUS))
        call->statuses = mproof_requests_expose_statuses(call, call->scratch);
}

static inline void mproof_requests_after(struct mproof_call *call)
{
    if (call->heap)
        free(call->heap);
}

/* The bytes that one of call->statuses reports. */
int64_t mproof_status_bytes(const struct mproof_call *call, int index, bool of_file);

/* Enters the call's new request. A persistent one takes the traffic over and leaves none. */
void mproof_requests_add(const struct mproof_call *call, struct mproof_traffic *traffic);

/* Starts, completes or frees the call's requests. */
void mproof_requests_advance(const struct mproof_call *call, struct mproof_traffic *traffic);

#endif
