/* Compares the busy time in /proc/stat with the ranks' CPU clocks. */
#include "counters/sockets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

#define NOISE_SECONDS 0.05 /* /proc/stat counts in steps of 0.01 s */
#define IDLE_SHARE 0.05    /* of the job's CPU time */

struct mproof_sockets mproof_sockets_of(hwloc_topology_t topology)
{
    int depth = hwloc_get_type_or_above_depth(topology, HWLOC_OBJ_PACKAGE);
    struct mproof_sockets sockets = {.count = hwloc_get_nbobjs_by_depth(topology, depth)};
    sockets.rows = mproof_allocate(sockets.count, sizeof(*sockets.rows));
    for (size_t i = 0; i < sockets.count; i++)
        sockets.rows[i].cpus = hwloc_get_obj_by_depth(topology, depth, (unsigned)i)->cpuset;
    return sockets;
}

static size_t socket_of(const struct mproof_sockets *sockets, int cpu)
{
    size_t socket = sockets->count - 1;
    while (socket && !hwloc_bitmap_isset(sockets->rows[socket].cpus, (unsigned)cpu))
        socket--;
    return socket;
}

/* Without system time, as the kernel's threads mostly work for the job. The caller frees it. */
static double *read_busy_seconds(const struct mproof_sockets *sockets)
{
    double *busy = mproof_allocate(sockets->count, sizeof(*busy));
    FILE *file = fopen("/proc/stat", "re");
    char line[512];
    while (file && fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
        if (line[3] == ' ')
            continue;
        char *rest;
        size_t socket = socket_of(sockets, (int)strtol(line + 3, &rest, 10));
        for (int field = 0; field < 2; field++)
            busy[socket] += strtod(rest, &rest) / (double)sysconf(_SC_CLK_TCK);
    }
    if (file)
        (void)fclose(file);
    return busy;
}

/* NaN if a rank is gone. */
static double read_job_seconds(const struct mproof_job_state *job)
{
    double seconds = 0;
    for (size_t i = 0; i < job->running; i++) {
        clockid_t clock;
        struct timespec used;
        if (job->pids[i] <= 0 || clock_getcpuclockid(job->pids[i], &clock) != 0 ||
            clock_gettime(clock, &used) != 0)
            return NAN;
        seconds += 1e-9 * (double)mproof_timespec_ns(used);
    }
    return seconds;
}

void mproof_sockets_observe(struct mproof_sockets *sockets, const struct mproof_job_state *job)
{
    double job_seconds = read_job_seconds(job), *busy = read_busy_seconds(sockets);
    bool counts = job->running == sockets->last_running && job_seconds >= sockets->last_job_seconds;
    if (counts)
        sockets->job_seconds += job_seconds - sockets->last_job_seconds;
    for (size_t i = 0; i < sockets->count; i++) {
        struct mproof_socket *socket = &sockets->rows[i];
        socket->hosts_job = hwloc_bitmap_intersects(socket->cpus, job->cpus);
        socket->busy_seconds += counts ? busy[i] - socket->last_busy_seconds : 0;
        socket->last_busy_seconds = busy[i];
    }
    sockets->last_running = job->running;
    sockets->last_job_seconds = job_seconds;
    free(busy);
}

bool mproof_sockets_serves_job(const struct mproof_sockets *sockets, int cpu)
{
    const struct mproof_socket *socket = &sockets->rows[socket_of(sockets, cpu)];
    return socket->hosts_job ||
           (sockets->job_seconds > 0 &&
            socket->busy_seconds <= NOISE_SECONDS + IDLE_SHARE * sockets->job_seconds);
}

double mproof_sockets_foreign_share(const struct mproof_sockets *sockets)
{
    double foreign = -sockets->job_seconds - NOISE_SECONDS;
    for (size_t i = 0; i < sockets->count; i++)
        foreign += sockets->rows[i].hosts_job ? sockets->rows[i].busy_seconds : 0;
    return foreign > 0 ? foreign / sockets->job_seconds : 0;
}
