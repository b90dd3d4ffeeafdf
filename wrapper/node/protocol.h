/*
 * Between a rank and its node's agent. A rank connects to the agent's socket for each request and
 * hands over memory as descriptors. The socket is abstract and the memory has no name, so nothing
 * can stay behind, and the rank keeps no descriptor that the application could close or reuse.
 */
#ifndef MPROOF_NODE_PROTOCOL_H
#define MPROOF_NODE_PROTOCOL_H

#include <sched.h>
#include <stdatomic.h>
#include <sys/socket.h>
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
    MPROOF_AGENT_LOCAL_RANKS, /* 0 if not known */
    MPROOF_AGENT_WORLD_SIZE,  /* likewise */
    MPROOF_AGENT_SPAWNED,     /* 1 for a world that MPI_Comm_spawn started */
    MPROOF_AGENT_START_FOLDER,
    MPROOF_AGENT_ARGUMENTS,
};

/* Memory that both sides write. */
struct mproof_link {
    /* From the rank. */
    cpu_set_t cpus[MPROOF_MOST_CPUS / CPU_SETSIZE];
    int32_t local_rank; /* 0 if not known */
    char program[65];
    _Atomic bool has_ended;     /* it lives on only to wait for the agent */
    _Atomic bool has_succeeded; /* it has finalized, and exits with 0 */

    /* From the agent. */
    struct mproof_node_facts facts;
    _Atomic int64_t busy_until_ns; /* monotonic; moved on while there is work to do */
    _Atomic bool is_saved;         /* the figures of a rank that ended early are safe */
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
    MPROOF_REQUEST_JOIN,   /* answered with the member's number */
    MPROOF_REQUEST_REGION, /* with a further region */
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

#endif
