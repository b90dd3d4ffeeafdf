/* A hash table of the live requests. It grows with them, as the MPI library's own pool does. */
#include "pmpi/requests.h"

#include <sys/param.h>

#include "common/hash.h"
#include "pmpi/operations.h"
#include "wrapper/rank/call_timing.h"

enum {
    SMALL_BYTES = 1024
};

struct request {
    struct request *next;
    MPI_Request handle;
    uint64_t serial;
    bool persistent, receives, of_file;
    bool alone;                     /* the call that began it began no other */
    struct mproof_traffic traffic;  /* of a receive, as if it filled its buffer */
    const struct mproof_site *site; /* of that call; NULL while the request is inactive */
};

static struct request *first_buckets[256], **buckets = first_buckets, *spare;
static int bucket_bits = 8;
static size_t live;
_Atomic uint64_t mproof_last_request;
static mproof_lock table_lock;
static _Atomic int64_t pending_bytes;

static void lock_table(void)
{
    if (mproof_recording.concurrent)
        mproof_lock_take(&table_lock);
}

/*
 * Once a call has completed a request, another thread can be given the same handle before the first
 * has looked it up. So newer entries come first, and a call skips those made after it began.
 */
static struct request **link_to(MPI_Request handle, uint64_t newest_serial)
{
    struct request **link = &buckets[mproof_hash_bucket((uint64_t)handle, bucket_bits)];
    while (*link && ((*link)->handle != handle || (*link)->serial > newest_serial))
        link = &(*link)->next;
    return link;
}

static void grow_table(void)
{
    size_t old_count = (size_t)1 << bucket_bits;
    struct request **old = buckets, **larger = calloc(4 * old_count, sizeof(void *));
    if (!larger)
        return;
    buckets = larger;
    bucket_bits += 2;
    for (size_t bucket = 0; bucket < old_count; bucket++)
        for (struct request *request = old[bucket], *next; request; request = next) {
            next = request->next;
            request->next = NULL;
            *link_to(request->handle, 0) = request;
        }
    if (old != first_buckets)
        free(old);
}

int64_t mproof_requests_pending_bytes(void)
{
    return atomic_load_explicit(&pending_bytes, memory_order_relaxed);
}

/* Begins a request at a site, or ends it. */
static void set_site(struct request *request, const struct mproof_site *site)
{
    if (request->traffic.volume >= SMALL_BYTES) {
        int64_t change = (!!site - !!request->site) * request->traffic.volume;
        atomic_store_explicit(&pending_bytes, mproof_requests_pending_bytes() + change,
                              memory_order_relaxed);
    }
    request->site = site;
}

static void unlink_request(struct request **link)
{
    struct request *request = *link;
    set_site(request, NULL);
    if (request->traffic.planned)
        free(request->traffic.planned);
    *link = request->next;
    request->next = spare;
    spare = request;
    live--;
}

void mproof_traffic_plan(struct mproof_traffic *traffic, struct mproof_message message)
{
    struct mproof_message *longer =
        reallocarray(traffic->planned, traffic->planned_count + 1, sizeof message);
    if (longer) {
        longer[traffic->planned_count++] = message;
        traffic->planned = longer;
    }
}

void mproof_requests_add(const struct mproof_call *call, struct mproof_traffic *traffic)
{
    MPI_Request handle = MPROOF_ARG_HANDLE_AT(call, MPROOF_ARG_REQUEST, 0, Request, MPI_Request);
    bool persistent = call->entry->behaviour == MPROOF_CALL_PREPARE;
    bool receives = call->entry->payload == MPROOF_PAYLOAD_RECEIVE && traffic->bytes;

    /* A small send is over at once, and its request may never be told from another. */
    if (!persistent && traffic->operation.series && mproof_arg_exists(call, MPROOF_ARG_PEER) &&
        traffic->bytes < SMALL_BYTES) {
        mproof_operation_complete(&traffic->operation);
        traffic->operation.series = 0;
    }

    lock_table();
    if (live >> bucket_bits)
        grow_table();
    /* Libraries give all requests that are complete from the start one and the same handle. */
    struct request **link = link_to(handle, UINT64_MAX);
    if (*link && !((*link)->receives && (*link)->site && mproof_recording.concurrent))
        unlink_request(link);
    struct request *request = spare ? spare : calloc(1, sizeof *request);
    if (request) {
        spare = request->next;
        *request = (struct request){
            .next = *link,
            .handle = handle,
            .serial = mproof_last_request + 1,
            .persistent = persistent,
            .receives = receives,
            .of_file = mproof_arg_exists(call, MPROOF_ARG_FILE),
            .traffic = *traffic,
            .alone = true,
        };
        set_site(request, persistent ? NULL : call->site);
        atomic_store_explicit(&mproof_last_request, request->serial, memory_order_relaxed);
        *link = request;
        live++;
    }
    mproof_lock_release(&table_lock);
    if (persistent)
        *traffic = (struct mproof_traffic){0};
    else if (receives)
        traffic->bytes = 0;
}

struct mproof_status_fields mproof_status_read(const struct mproof_call *call, int index)
{
    MPI_Status status;
    memcpy(&status, (const char *)call->statuses + index * sizeof status, sizeof status);
#ifdef OPEN_MPI
    bool cancelled = status._cancelled;
    int64_t bytes = (int64_t)status._ucount;
#else
    uint32_t high = status.count_hi_and_cancelled;
    bool cancelled = high & 1;
    int64_t bytes = (int64_t)(high >> 1) << 32 | (uint32_t)status.count_lo;
#endif
    return (struct mproof_status_fields){bytes, status.MPI_SOURCE, status.MPI_TAG, cancelled};
}

int64_t mproof_status_bytes(const struct mproof_call *call, int index, bool of_file)
{
    struct mproof_status_fields status = mproof_status_read(call, index);
    /* MPI-IO leaves the flag as it found it. */
    return status.is_cancelled && !of_file ? 0 : status.bytes;
}

static struct request **link_to_argument(const struct mproof_call *call, int index)
{
    return link_to(((MPI_Request *)call->requests)[index], call->newest_request);
}

static void start_one(const struct mproof_call *call, int index, struct mproof_traffic *traffic)
{
    struct request **link = link_to_argument(call, index), *request = *link;
    if (!request)
        return;
    traffic->bytes += request->receives ? 0 : request->traffic.bytes;
    for (int i = 0; i < request->traffic.planned_count; i++)
        mproof_messages_add(request->traffic.planned[i], false);
    set_site(request, call->site);
    request->alone = mproof_requests_count(call) == 1;
    request->traffic.operation.posted_ticks = mproof_timing.entered_ticks;
    if (request->traffic.operation.series)
        mproof_operation_begin(&request->traffic.operation);

    /* Open MPI replaces a request that it is still using. */
    MPI_Request handle =
        MPROOF_ARG_HANDLE_AT(call, MPROOF_ARG_REQUESTS, index, Request, MPI_Request);
    if (handle != request->handle) {
        *link = request->next;
        request->handle = handle;
        link = link_to(handle, UINT64_MAX);
        request->next = *link;
        *link = request;
    }
}

static void complete_one(const struct mproof_call *call, int index, int status,
                         struct mproof_traffic *traffic)
{
    if (index < 0 || index >= mproof_requests_count(call))
        return;
    struct request **link = link_to_argument(call, index), *request = *link;
    if (!request)
        return;
    int64_t volume = request->site ? request->traffic.volume : 0;
    /* A receive that is freed before it completes has as a rule been cancelled. */
    if (request->site && request->receives && call->entry->payload == MPROOF_PAYLOAD_COMPLETE) {
        if (call->statuses)
            volume = mproof_status_bytes(call, status, request->of_file);
        volume = MIN(volume, request->traffic.volume);
        mproof_sites_add_received(request->site, volume, request->alone);
    }
    if (request->site && call->entry->payload == MPROOF_PAYLOAD_COMPLETE) {
        const struct mproof_operation *operation = &request->traffic.operation;
        if (operation->series)
            mproof_traffic_complete(traffic, operation);
        mproof_operations_receive(call, status, request->traffic.inbox, operation->posted_ticks,
                                  traffic);
    }
    traffic->volume += volume;
    set_site(request, NULL);
    if (!request->persistent || call->entry->payload == MPROOF_PAYLOAD_FORGET)
        unlink_request(link);
}

static bool has_changed(const struct mproof_call *call, int index)
{
    return index >= 0 && index < mproof_requests_count(call) &&
           MPROOF_ARG_HANDLE_AT(call, MPROOF_ARG_REQUESTS, index, Request, MPI_Request) !=
               ((MPI_Request *)call->requests)[index];
}

/* Fortran counts from 1, except in the mpi_f08 of MPICH 4.0, which the lowest index gives away. */
static int index_base(const struct mproof_call *call, int lowest)
{
    bool from_zero = call->entry->language == MPROOF_F08 && has_changed(call, lowest) &&
                     !has_changed(call, lowest - 1);
    return mproof_call_is_c(call) || from_zero ? 0 : 1;
}

static void complete_listed(const struct mproof_call *call, enum mproof_role list, int count,
                            struct mproof_traffic *traffic)
{
    int base = count > 0 ? index_base(call, mproof_arg_int_at(call, list, 0)) : 0;
    for (int i = 0; i < count; i++)
        complete_one(call, mproof_arg_int_at(call, list, i) - base, i, traffic);
}

void mproof_requests_advance(const struct mproof_call *call, struct mproof_traffic *traffic)
{
    if (!call->requests)
        return;
    lock_table();
    if (call->entry->payload == MPROOF_PAYLOAD_START) {
        for (int i = 0; i < mproof_requests_count(call); i++)
            start_one(call, i, traffic);
    } else if (mproof_arg_exists(call, MPROOF_ARG_INDEX)) {
        complete_listed(call, MPROOF_ARG_INDEX, 1, traffic);
    } else if (mproof_arg_exists(call, MPROOF_ARG_INDICES)) {
        complete_listed(call, MPROOF_ARG_INDICES, mproof_arg_int_at(call, MPROOF_ARG_OUTCOUNT, 0),
                        traffic);
    } else {
        for (int i = 0; i < mproof_requests_count(call); i++)
            complete_one(call, i, i, traffic);
    }
    mproof_lock_release(&table_lock);
}
