/* Whichever rank binds the socket's name first starts the agent, and hands the socket to it. */
#include "wrapper/node/socket.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include "common/clock.h"
#include "common/hash.h"
#include "wrapper/node/spawn.h"

enum {
    ELECTION_MS = 5000,
    ANSWER_MS = 1000 * MPROOF_ANSWER_SECONDS,
    BACKLOG = 4096,
};

static struct sockaddr_un address = {.sun_family = AF_UNIX};

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int mproof_socket_reopen(void)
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
static int stand_for_election(const struct mproof_launch *launch, int *connection)
{
    int listener = new_socket();
    if (listener < 0)
        return errno;
    int error = 0;
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0)
        error = errno == EADDRINUSE ? 0 : errno;
    else if (listen(listener, BACKLOG) != 0 || (*connection = mproof_socket_reopen()) < 0)
        error = errno;
    else
        error = mproof_spawn_agent(launch, listener);
    close(listener);
    return error;
}

int mproof_socket_open(const struct mproof_launch *launch, int *connection)
{
    /* Containers may share the network, and so these names, while each is a node of its own. */
    struct utsname host;
    uname(&host);
    snprintf(
        address.sun_path + 1, sizeof(address.sun_path) - 1, "mproof-%u-%s-%llx", geteuid(),
        launch->job,
        (unsigned long long)mproof_hash(MPROOF_HASH_START, host.nodename, strlen(host.nodename)));

    for (int64_t deadline = mproof_monotonic_ms() + ELECTION_MS; mproof_monotonic_ms() < deadline;
         poll(NULL, 0, 1)) {
        *connection = mproof_socket_reopen();
        if (*connection >= 0)
            return 0;
        int error = errno == ECONNREFUSED || errno == EAGAIN
                        ? stand_for_election(launch, connection)
                        : errno;
        if (error || *connection >= 0)
            return error;
    }
    return ETIMEDOUT;
}

int mproof_socket_send(int connection, struct mproof_request request, const int *files,
                       size_t file_count)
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
        .msg_controllen = CMSG_SPACE(file_bytes),
    };
    return sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? errno : 0;
}

int mproof_socket_receive(int connection, uint32_t *answer)
{
    int64_t deadline = mproof_monotonic_ms() + ANSWER_MS;
    for (int64_t left = ANSWER_MS; left > 0; left = deadline - mproof_monotonic_ms())
        if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, (int)left) > 0)
            return recv(connection, answer, sizeof(*answer), 0) == sizeof(*answer) ? 0 : ECONNRESET;
    return ETIMEDOUT;
}
