/* Whichever rank binds the socket's name first starts the agent, and hands the socket to it. */
#include "wrapper/node/agent.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include "common/clock.h"
#include "common/hash.h"

enum {
    JOIN_MS = 5000,
    ANSWER_MS = 1000 * MPROOF_ANSWER_SECONDS,
    BACKLOG = 4096,
};

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static uint32_t member;

static int new_socket(void)
{
    return mproof_above_standard_streams(
        socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

static int connect_to_agent(void)
{
    int connection = new_socket();
    if (connection < 0)
        return -1;
    int error = connect(connection, (struct sockaddr *)&address, sizeof(address)) != 0 ? errno
                : mproof_socket_peer(connection) < 0                                   ? EACCES
                                                                                       : 0;
    if (!error)
        return connection;
    close(connection);
    errno = error;
    return -1;
}

/* Losing the race to another rank is no failure. */
static int start_agent_if_first(const struct mproof_launch *launch, int *connection)
{
    int listener = new_socket();
    if (listener < 0)
        return errno;
    int error = 0;
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0)
        error = errno == EADDRINUSE ? 0 : errno;
    else if (listen(listener, BACKLOG) != 0 || (*connection = connect_to_agent()) < 0)
        error = errno;
    else
        error = mproof_spawn_agent(launch, listener);
    close(listener);
    return error;
}

static int receive(int connection, uint32_t *answer)
{
    int64_t deadline = mproof_monotonic_ms() + ANSWER_MS;
    for (int64_t left = ANSWER_MS; left > 0; left = deadline - mproof_monotonic_ms())
        if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, (int)left) > 0)
            return recv(connection, answer, sizeof(*answer), 0) == sizeof(*answer) ? 0 : ECONNRESET;
    return ETIMEDOUT;
}

/* Closes the connection. */
static int exchange(int connection, struct mproof_request request, const int *files,
                    size_t file_count, uint32_t *answer)
{
    size_t file_bytes = file_count * sizeof(*files);
    union mproof_descriptors descriptors = {.bytes = {0}};
    descriptors.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(file_bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(descriptors.bytes + CMSG_LEN(0), files, file_bytes);
    struct msghdr message = {
        .msg_iov = &(struct iovec){&request, sizeof(request)},
        .msg_iovlen = 1,
        .msg_control = &descriptors,
        .msg_controllen = file_count ? CMSG_SPACE(file_bytes) : 0,
    };
    int error = sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? errno
                : answer                                        ? receive(connection, answer)
                                                                : 0;
    close(connection);
    return error;
}

int mproof_socket_join(const struct mproof_launch *launch, const int files[MPROOF_JOIN_FILES])
{
    /* Containers may share the network, and so these names, while each is a node of its own. */
    struct utsname host;
    uname(&host);
    memset(address.sun_path, 0, sizeof(address.sun_path));
    snprintf(
        address.sun_path + 1, sizeof(address.sun_path) - 1, "mproof-%u-%s-%llx", geteuid(),
        launch->job,
        (unsigned long long)mproof_hash(MPROOF_HASH_START, host.nodename, strlen(host.nodename)));

    for (int64_t deadline = mproof_monotonic_ms() + JOIN_MS; mproof_monotonic_ms() < deadline;
         poll(NULL, 0, 1)) {
        int connection = connect_to_agent(), error = connection < 0 ? errno : 0;
        bool finds_none = error == ECONNREFUSED || error == EAGAIN;
        if (finds_none)
            error = start_agent_if_first(launch, &connection);
        if (connection >= 0 && error)
            close(connection);
        if (error)
            return error;
        if (connection < 0)
            continue;
        error = exchange(connection, (struct mproof_request){.kind = MPROOF_REQUEST_JOIN}, files,
                         MPROOF_JOIN_FILES, &member);
        /* The agent of an earlier program hangs up, and is about to give up the socket's name. */
        if (finds_none || (error != ECONNRESET && error != EPIPE))
            return error;
    }
    return ETIMEDOUT;
}

int mproof_socket_request(struct mproof_request request, int file, uint32_t *answer)
{
    int connection = connect_to_agent();
    request.member = member;
    return connection < 0 ? errno : exchange(connection, request, &file, file >= 0, answer);
}
