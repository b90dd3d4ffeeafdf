/* Accepts requests. See protocol.h. */
#include "agent/server.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "agent/placement.h"
#include "common/memory.h"

enum source {
    LISTENER,
    CONNECTION,
    ALARM,
};

static void watch(const struct mproof_server *server, int file, enum source source)
{
    struct epoll_event event = {.events = EPOLLIN,
                                .data.u64 = (uint64_t)source << 32 | (uint32_t)file};
    epoll_ctl(server->events, EPOLL_CTL_ADD, file, &event);
}

void mproof_server_open(struct mproof_server *server, int listener)
{
    *server = (struct mproof_server){.events = epoll_create1(EPOLL_CLOEXEC), .listener = listener};
    watch(server, listener, LISTENER);
}

void mproof_server_wake_on(const struct mproof_server *server, int file)
{
    watch(server, file, ALARM);
}

static bool admit(struct mproof_server *server, struct mproof_node *node, int connection,
                  const int files[MPROOF_JOIN_FILES])
{
    struct mproof_member member;
    if (!mproof_member_attach(&member, mproof_socket_peer(connection), files))
        return false;
    struct mproof_members *members = &node->members;
    members->rows =
        mproof_reserve(members->rows, &members->capacity, members->count + 1, sizeof(member));
    server->waiting =
        mproof_reserve(server->waiting, &server->waiting_capacity, members->count + 1, sizeof(int));
    server->waiting[members->count] = connection;
    members->rows[members->count++] = member;
    mproof_placement_add(node->topology, members);
#ifdef SYS_pidfd_open
    /* Without this, a death is noticed at the next tick. */
    mproof_server_wake_on(server, (int)syscall(SYS_pidfd_open, member.pid, 0));
#endif
    return true;
}

static void serve_request(struct mproof_server *server, struct mproof_node *node, int connection)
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
    if (is_whole && request.kind == MPROOF_REQUEST_REGION && request.member < node->members.count)
        mproof_member_add_region(&node->members.rows[request.member], request.region, files[0]);
    if (!is_whole || request.kind != MPROOF_REQUEST_JOIN || !admit(server, node, connection, files))
        close(connection);
    for (int i = 0; i <= MPROOF_JOIN_FILES && files[i] >= 0; i++)
        close(files[i]);
}

static void accept_connections(const struct mproof_server *server)
{
    for (int connection;
         (connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        if (mproof_socket_peer(connection) < 0)
            close(connection);
        else
            watch(server, connection, CONNECTION);
}

void mproof_server_serve(struct mproof_server *server, struct mproof_node *node, int timeout_ms)
{
    enum {
        MOST_EVENTS = 4096
    }; /* so that a flood of connections cannot stop the clock */
    struct epoll_event event;
    for (int i = 0;
         i < MOST_EVENTS && epoll_wait(server->events, &event, 1, i ? 0 : timeout_ms) == 1; i++) {
        int file = (int)(uint32_t)event.data.u64;
        enum source source = event.data.u64 >> 32;
        if (source == LISTENER) {
            accept_connections(server);
            continue;
        }
        epoll_ctl(server->events, EPOLL_CTL_DEL, file, NULL);
        if (source == CONNECTION)
            serve_request(server, node, file);
        else
            close(file);
    }
}

void mproof_server_answer(struct mproof_server *server, const struct mproof_node *node)
{
    for (; server->answered < node->members.count; server->answered++) {
        node->members.rows[server->answered].link->facts.counters = node->survey.ranks;
        uint32_t number = (uint32_t)server->answered;
        send(server->waiting[number], &number, sizeof(number), MSG_NOSIGNAL);
        close(server->waiting[number]);
    }
}

void mproof_server_close(struct mproof_server *server)
{
    epoll_ctl(server->events, EPOLL_CTL_DEL, server->listener, NULL);
    close(server->listener);
    server->listener = -1;
}
