/* Accepts requests. See protocol.h. */

#include <string.h>
#include <sys/epoll.h>

#include "agent/agent.h"
#include "common/memory.h"

enum {
    MOST_EVENTS = 4096 /* in one call, so that a flood of connections cannot keep the agent here */
};

static int events;                        /* epoll */
static int listener = MPROOF_LISTENER_FD; /* -1 once closed */
static uint32_t joined;                   /* how many ranks ever have */

void mproof_server_wake_on(int file)
{
    epoll_ctl(events, EPOLL_CTL_ADD, file, &(struct epoll_event){EPOLLIN, {.fd = file}});
}

void mproof_server_open(void)
{
    events = epoll_create1(EPOLL_CLOEXEC);
    mproof_server_wake_on(listener);
}

/* A process that comes after all ranks have ended is the next program of the same job step. */
static bool all_have_ended(struct mproof_members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        mproof_member_observe(&members->rows[i]);
        if (!members->rows[i].died_ticks && !mproof_member_has_finalized(&members->rows[i]))
            return false;
    }
    return members->count > 0 && mproof_member_has_started(members->rows);
}

static bool admit(struct mproof_node *node, int connection, const int files[MPROOF_JOIN_FILES])
{
    struct mproof_members *members = &node->members;
    struct mproof_member member;
    if (all_have_ended(members) ||
        !mproof_member_attach(&member, mproof_socket_peer(connection), files))
        return false;
    member.number = joined++;
    member.connection = connection;
    members->rows =
        mproof_reserve(members->rows, &members->capacity, members->count + 1, sizeof(member));
    members->rows[members->count++] = member;
    mproof_placement_add(node->topology, members);
    /* Without this, a death is noticed at the next tick. */
    mproof_server_wake_on(mproof_process_open(member.pid));
    return true;
}

static void answer(int connection, uint32_t value)
{
    send(connection, &value, sizeof(value), MSG_NOSIGNAL);
}

static bool claim_rank(struct mproof_members *members, struct mproof_member *member)
{
    for (struct mproof_member *other = members->rows; other < members->rows + members->count;
         other++)
        if (other->has_claimed_rank && (other->record->rank == member->record->rank ||
                                        other->record->world_size != member->record->world_size)) {
            if (other->record->world_size == member->record->world_size)
                other->link->has_namesake = member->link->has_namesake = true;
            return false;
        }
    return member->has_claimed_rank = true;
}

static void serve_member(struct mproof_members *members, struct mproof_request request,
                         int connection, int file)
{
    struct mproof_member *member = members->rows;
    while (member < members->rows + members->count && member->number != request.member)
        member++;
    if (member == members->rows + members->count)
        return;
    if (request.kind == MPROOF_REQUEST_REGION) {
        mproof_member_add_region(member, request.region, file);
    } else if (request.kind == MPROOF_REQUEST_CLAIM_RANK) {
        answer(connection, claim_rank(members, member));
    } else {
        member->has_left = true;
        member->has_ended |= request.kind == MPROOF_REQUEST_END;
        mproof_process_take_stream(file);
    }
}

/* A descriptor that was only meant to wake the agent holds no request, and so is just closed. */
static void serve_request(struct mproof_node *node, int connection)
{
    struct mproof_request request;
    union mproof_descriptors descriptors;
    struct msghdr message = {
        .msg_iov = &(struct iovec){&request, sizeof(request)},
        .msg_iovlen = 1,
        .msg_control = &descriptors,
        .msg_controllen = sizeof(descriptors),
    };
    int files[MPROOF_JOIN_FILES + 1] = {-1, -1, -1, -1}; /* padding leaves room for one more */
    ssize_t length = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
    if (length > 0 && CMSG_FIRSTHDR(&message))
        memcpy(files, descriptors.bytes + CMSG_LEN(0), descriptors.header.cmsg_len - CMSG_LEN(0));
    bool is_whole = length == sizeof(request);
    if (is_whole && request.kind != MPROOF_REQUEST_JOIN)
        serve_member(&node->members, request, connection, files[0]);
    if (!is_whole || request.kind != MPROOF_REQUEST_JOIN || !admit(node, connection, files))
        close(connection);
    for (int i = 0; i <= MPROOF_JOIN_FILES && files[i] >= 0; i++)
        close(files[i]);
}

void mproof_server_serve(struct mproof_node *node, int timeout_ms)
{
    struct epoll_event event;
    for (int i = 0; i < MOST_EVENTS && epoll_wait(events, &event, 1, i ? 0 : timeout_ms) == 1;
         i++) {
        if (event.data.fd != listener) {
            epoll_ctl(events, EPOLL_CTL_DEL, event.data.fd, NULL);
            serve_request(node, event.data.fd);
            continue;
        }
        for (int file; (file = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
            if (mproof_socket_peer(file) < 0)
                close(file);
            else
                mproof_server_wake_on(file);
    }
}

void mproof_server_answer(struct mproof_node *node)
{
    for (size_t i = 0; i < node->members.count; i++) {
        struct mproof_member *member = &node->members.rows[i];
        if (member->connection < 0)
            continue;
        member->link->facts.counters = node->validation.ranks;
        answer(member->connection, member->number);
        close(member->connection);
        member->connection = -1;
    }
}

void mproof_server_close(void)
{
    epoll_ctl(events, EPOLL_CTL_DEL, listener, NULL);
    close(listener);
    listener = -1;
}
