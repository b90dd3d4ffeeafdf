/* Samples the memory controllers, and watches for channels that die and for others' traffic. */
#include "counters/controllers.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "counters/boxes.h"

/* Reading a box interrupts one of the socket's CPUs, where a rank may be running. */
#define SHORTEST_READING_SECONDS 0.02
#define LONGEST_READING_SECONDS 0.25
/* Faults are looked for once in each window, in which every live channel has had many turns. */
#define WINDOW_SECONDS 0.1
#define LAST_WINDOW_SECONDS 0.03
#define NOISE_SECONDS 0.05 /* /proc/stat counts in steps of 0.01 s */
#define IDLE_SHARE 0.05    /* of the job's CPU time */

enum {
    BUSY_BYTES = 16 << 20, /* reads of this size reach all channels of a NUMA node */
    STARTING_MS = 1,
};

struct socket_use {
    hwloc_const_cpuset_t cpus;
    bool hosts_job;
    double last_busy_seconds, busy_seconds; /* the last reading; the sum of intervals */
};

/*
 * Who works on each socket, from /proc/stat and the ranks' CPU clocks. An interval is summed only
 * if the same ranks ran at both its ends, since the job's CPU time is unknown otherwise.
 */
struct sockets {
    size_t count;
    struct socket_use *rows;
    size_t last_running;
    double last_job_seconds, job_seconds;
};

static struct sockets sockets_of(hwloc_topology_t topology)
{
    int depth = hwloc_get_type_or_above_depth(topology, HWLOC_OBJ_PACKAGE);
    struct sockets sockets = {.count = hwloc_get_nbobjs_by_depth(topology, depth)};
    sockets.rows = mproof_allocate(sockets.count, sizeof(*sockets.rows));
    for (size_t i = 0; i < sockets.count; i++)
        sockets.rows[i].cpus = hwloc_get_obj_by_depth(topology, depth, (unsigned)i)->cpuset;
    return sockets;
}

static size_t socket_of(const struct sockets *sockets, int cpu)
{
    size_t socket = sockets->count - 1;
    while (socket && !hwloc_bitmap_isset(sockets->rows[socket].cpus, (unsigned)cpu))
        socket--;
    return socket;
}

/* Without system time, as the kernel's threads mostly work for the job. The caller frees it. */
static double *read_busy_seconds(const struct sockets *sockets)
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

static void observe_sockets(struct sockets *sockets, const struct mproof_job_state *job)
{
    double job_seconds = read_job_seconds(job), *busy = read_busy_seconds(sockets);
    bool counts = job->running == sockets->last_running && job_seconds >= sockets->last_job_seconds;
    if (counts)
        sockets->job_seconds += job_seconds - sockets->last_job_seconds;
    for (size_t i = 0; i < sockets->count; i++) {
        struct socket_use *socket = &sockets->rows[i];
        socket->hosts_job = hwloc_bitmap_intersects(socket->cpus, job->cpus);
        socket->busy_seconds += counts ? busy[i] - socket->last_busy_seconds : 0;
        socket->last_busy_seconds = busy[i];
    }
    sockets->last_running = job->running;
    sockets->last_job_seconds = job_seconds;
    free(busy);
}

/* Whether a CPU's socket is the job's own, or idle, so that its traffic is the job's remote one. */
static bool serves_job(const struct sockets *sockets, int cpu)
{
    const struct socket_use *socket = &sockets->rows[socket_of(sockets, cpu)];
    return socket->hosts_job ||
           (sockets->job_seconds > 0 &&
            socket->busy_seconds <= NOISE_SECONDS + IDLE_SHARE * sockets->job_seconds);
}

/* The CPU time of others on the job's own sockets, relative to the job's. */
static double foreign_share(const struct sockets *sockets)
{
    double foreign = -sockets->job_seconds - NOISE_SECONDS;
    for (size_t i = 0; i < sockets->count; i++)
        foreign += sockets->rows[i].hosts_job ? sockets->rows[i].busy_seconds : 0;
    return foreign > 0 ? foreign / sockets->job_seconds : 0;
}

struct mproof_controllers {
    struct mproof_event_set set;
    struct mproof_memory_plan plan;
    struct sockets sockets;
    struct mproof_node_traffic *traffic;
    int64_t *window_counts; /* each channel's count when its window began */
    int64_t started_ns;
    double read_seconds, window_seconds, point_interval;
    bool ended;
};

struct mproof_controllers *mproof_controllers_open(const struct mproof_validation *validation,
                                                   hwloc_topology_t topology,
                                                   struct mproof_node_traffic *traffic)
{
    const struct mproof_event_list *list = &validation->memory.list;
    if (!list->count)
        return NULL;
    struct mproof_event_set set = {0};
    if (!mproof_event_set_add_boxes(&set, list)) {
        mproof_event_set_close(&set);
        traffic->why_dropped = "they could not be opened";
        return NULL;
    }

    struct mproof_controllers *controllers = mproof_allocate(1, sizeof(*controllers));
    *controllers = (struct mproof_controllers){
        .set = set,
        .plan = validation->memory,
        .sockets = sockets_of(topology),
        .traffic = traffic,
        .window_counts = mproof_allocate(set.count, sizeof(int64_t)),
        .point_interval = SHORTEST_READING_SECONDS / 2,
    };
    return controllers;
}

/* A socket that read much in this window must have moved as many channels as the validation saw. */
static bool has_dead_channel(const struct mproof_controllers *controllers,
                             hwloc_const_cpuset_t socket, int kind)
{
    int64_t bytes = 0;
    uint32_t live = 0;
    for (size_t i = 0; i < controllers->set.count; i++) {
        const struct mproof_counter *counter = &controllers->set.counters[i];
        if ((counter->adds & MPROOF_METRIC_BIT(mproof_memory_reads[kind])) &&
            hwloc_bitmap_isset(socket, (unsigned)counter->target.cpu)) {
            bytes += (counter->count - controllers->window_counts[i]) * counter->weight;
            live += counter->count > controllers->window_counts[i];
        }
    }
    return bytes >= BUSY_BYTES && live < controllers->plan.live_channels[kind];
}

/* Returns the fault that the window shows, if any, and begins the next. */
static const char *end_window(struct mproof_controllers *controllers)
{
    const char *fault = NULL;
    for (size_t socket = 0; socket < controllers->sockets.count; socket++)
        for (int kind = 0; kind < MPROOF_MEMORY_KINDS; kind++)
            if (has_dead_channel(controllers, controllers->sockets.rows[socket].cpus, kind))
                fault = "a channel stopped counting";
    bool moved = false;
    for (size_t i = 0; i < controllers->set.count; i++) {
        moved |= controllers->set.counters[i].count != controllers->window_counts[i];
        controllers->window_counts[i] = controllers->set.counters[i].count;
    }
    controllers->window_seconds = controllers->read_seconds;
    /* Even an idle node has some memory traffic. */
    return moved ? fault : "the counts went stale";
}

/*
 * The last point is overwritten by each reading until it lies a whole interval after the one
 * before. When the series is full, every other point is dropped.
 */
static void add_point(struct mproof_controllers *controllers)
{
    struct mproof_node_traffic *traffic = controllers->traffic;
    if (traffic->point_count == MPROOF_TRAFFIC_POINTS) {
        traffic->point_count /= 2;
        for (size_t i = 0; i < traffic->point_count; i++)
            traffic->points[i] = traffic->points[2 * i + 1];
        controllers->point_interval = 2 * controllers->read_seconds / MPROOF_TRAFFIC_POINTS;
    }
    struct mproof_traffic_point *end = traffic->points + traffic->point_count;
    if (traffic->point_count < 2 ||
        end[-1].seconds - end[-2].seconds >= controllers->point_interval)
        traffic->point_count++;
    const int64_t *totals = traffic->totals.of;
    traffic->points[traffic->point_count - 1] = (struct mproof_traffic_point){
        controllers->read_seconds,
        (double)(totals[MPROOF_DRAM_READ_BYTES] + totals[MPROOF_DRAM_WRITE_BYTES])};
}

static void publish(struct mproof_controllers *controllers)
{
    struct mproof_node_traffic *traffic = controllers->traffic;
    traffic->known = mproof_event_list_metrics(&controllers->plan.list);
    traffic->undivided = controllers->plan.undivided;
    traffic->multiplexed = mproof_event_set_is_multiplexed(&controllers->set);
    traffic->foreign_share = foreign_share(&controllers->sockets);
    traffic->totals = (struct mproof_counts){0};
    for (size_t i = 0; i < controllers->set.count; i++) {
        const struct mproof_counter *counter = &controllers->set.counters[i];
        if (serves_job(&controllers->sockets, counter->target.cpu))
            mproof_counter_add(counter, counter->count, &traffic->totals);
    }
    add_point(controllers);
}

static double age_seconds(const struct mproof_controllers *controllers)
{
    return 1e-9 * (double)(mproof_clock_ns(CLOCK_MONOTONIC) - controllers->started_ns);
}

static void take_reading(struct mproof_controllers *controllers, const struct mproof_job_state *job)
{
    double window_seconds = age_seconds(controllers) - controllers->window_seconds;
    if (controllers->ended)
        mproof_event_set_read_last(&controllers->set);
    else
        mproof_event_set_read(&controllers->set);
    controllers->read_seconds = age_seconds(controllers);

    const char *fault = controllers->set.fault;
    if (!fault && window_seconds >= (controllers->ended ? LAST_WINDOW_SECONDS : WINDOW_SECONDS)) {
        fault = end_window(controllers);
        observe_sockets(&controllers->sockets, job);
    }
    publish(controllers);
    mproof_log(COUNTERS, TRACE, "memory controllers: %ld bytes read, fault: %s",
               controllers->traffic->totals.of[MPROOF_DRAM_READ_BYTES], fault ? fault : "none");
    controllers->traffic->why_dropped = fault;
    controllers->ended |= fault != NULL;
    if (controllers->ended)
        mproof_event_set_close(&controllers->set);
}

int mproof_controllers_observe(struct mproof_controllers *controllers,
                               const struct mproof_job_state *job)
{
    if (job->has_paused)
        controllers->traffic->why_dropped = "they cannot leave out what MPI_Pcontrol paused";
    if (controllers->ended || job->has_paused)
        return INT_MAX;
    if (!controllers->started_ns) {
        if (!job->running)
            return STARTING_MS;
        mproof_event_set_start(&controllers->set);
        controllers->started_ns = mproof_clock_ns(CLOCK_MONOTONIC);
        observe_sockets(&controllers->sockets, job);
    }
    double seconds = age_seconds(controllers);
    double interval = fmin(fmax(seconds / 100, SHORTEST_READING_SECONDS), LONGEST_READING_SECONDS);
    controllers->ended = !job->running;
    if (controllers->ended || seconds - controllers->read_seconds >= interval)
        take_reading(controllers, job);
    /*
     * Looking again within 1% of the run so far limits the traffic that is counted after the job's
     * end to as much.
     */
    return STARTING_MS + (int)fmin(10 * seconds, 1000 * interval);
}
