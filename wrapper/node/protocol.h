/*
 * Between a rank and its node's agent. A rank connects to the agent's socket for each request and
 * hands over memory as descriptors. The socket is abstract and the memory has no name, so nothing
 * can stay behind, and the rank keeps no descriptor that the application could close or reuse.
 */
#pragma once

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/node/link.h"

enum {
    MPROOF_MOST_CPUS = 8192,
    MPROOF_ANSWER_SECONDS = 60, /* the agent may be measuring the roofs of a large node */
    MPROOF_LISTENER_FD = 3,     /* where a new agent finds its socket */
};

/* The agent's command line. */
enum mproof_agent_argument {
    MPROOF_AGENT_JOB = 1,
    MPROOF_AGENT_LOCAL_RANKS,    /* 0 if not known */
    MPROOF_AGENT_WORLD_SIZE,     /* likewise */
    MPROOF_AGENT_SPAWNED,        /* 1 for a world that MPI_Comm_spawn started */
    MPROOF_AGENT_HOLDS_LAUNCHER, /* 1 if its standard error is a pipe that the launcher waits for */
    MPROOF_AGENT_START_FOLDER,
    MPROOF_AGENT_ARGUMENTS,
};

/* Memory that both sides write. */
struct mproof_link {
    /* From the rank. */
    cpu_set_t cpus[MPROOF_MOST_CPUS / CPU_SETSIZE];
    int32_t local_rank; /* 0 if not known */
    char program[65];
    _Atomic bool has_withdrawn; /* it turned out to be of another world, and has another agent */
    _Atomic bool has_succeeded; /* it has finalized, and exits with 0 */

    /* From the agent. */
    struct mproof_node_facts facts;
    _Atomic int64_t busy_until_ns; /* monotonic; moved on while there is work to do */
    _Atomic bool is_saved;         /* the figures of a rank that ended early are safe */
    _Atomic bool has_namesake;     /* a process of another world has the same job name and rank */
    _Atomic bool holds_launcher;   /* the launcher will not return before the agent is done */
};

/*
 * What a rank hands over to join. The lifeline is a page that only the rank maps: the agent cannot
 * seal it against writing until that process has exited or exec'd, in whatever PID namespace.
 */
enum mproof_join_file {
    MPROOF_FILE_RECORD,
    MPROOF_FILE_LINK,
    MPROOF_FILE_LIFELINE,
    MPROOF_JOIN_FILES,
};

enum mproof_request_kind {
    MPROOF_REQUEST_JOIN,       /* answered with the member's number */
    MPROOF_REQUEST_REGION,     /* with a further region */
    MPROOF_REQUEST_CLAIM_RANK, /* answered with 0 if another member has the same rank, or else 1 */
    MPROOF_REQUEST_LEAVE,      /* MPI; with the rank's standard error, if it still has that */
    MPROOF_REQUEST_END,        /* the same, and the rank lives on only to wait for the agent */
};

struct mproof_request {
    uint32_t kind;
    uint32_t member, region;
};

/* Room for the descriptors that travel with a request. */
union mproof_descriptors {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MPROOF_JOIN_FILES * sizeof(int))];
};

/* The process at the other end of a socket; -1 if it is another user's. */
static inline pid_t mproof_socket_peer(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()
               ? peer.pid
               : -1;
}

/* Moves a new descriptor off 0 to 2, which the application may have closed and still write to. */
static inline int mproof_above_standard_streams(int file)
{
    if (file < 0 || file > STDERR_FILENO)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

static inline void mproof_close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    /* Before Linux 5.9. The limit on descriptors may be a billion, which would take minutes. */
    for (long file = first, limit = sysconf(_SC_OPEN_MAX); file < limit && file < 1 << 16; file++)
        syscall(SYS_close, file);
}
