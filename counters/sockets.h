/* Who works on each of the node's sockets: the job, or others. */
#ifndef MPROOF_COUNTERS_SOCKETS_H
#define MPROOF_COUNTERS_SOCKETS_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

/* The job on this node, at one moment. */
struct mproof_job_state {
    const pid_t *pids; /* of the ranks between MPI_Init and their end */
    size_t running;
    hwloc_const_cpuset_t cpus; /* where any rank may run */
    bool has_paused;           /* some rank has left a stretch out with MPI_Pcontrol */
};

struct mproof_socket {
    hwloc_const_cpuset_t cpus;
    bool hosts_job;
    double last_busy_seconds, busy_seconds; /* the last reading; the sum of intervals */
};

/*
 * An interval is summed only if the same ranks ran at both its ends, since the job's CPU time is
 * unknown otherwise.
 */
struct mproof_sockets {
    size_t count;
    struct mproof_socket *rows;
    size_t last_running;
    double last_job_seconds, job_seconds;
};

struct mproof_sockets mproof_sockets_of(hwloc_topology_t topology);
void mproof_sockets_observe(struct mproof_sockets *sockets, const struct mproof_job_state *job);

/* Whether a CPU's socket is the job's own, or idle, so that its traffic is the job's remote one. */
bool mproof_sockets_serves_job(const struct mproof_sockets *sockets, int cpu);

/* The CPU time of others on the job's own sockets, relative to the job's. */
double mproof_sockets_foreign_share(const struct mproof_sockets *sockets);

#endif
