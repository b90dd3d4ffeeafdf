/* Samples the memory controllers, and watches for channels that die. */
#include "counters/controllers.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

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

enum {
    BUSY_BYTES = 16 << 20, /* reads of this size reach all channels of a NUMA node */
    STARTING_MS = 1,
};

struct mproof_controllers {
    struct mproof_event_set set;
    struct mproof_memory_plan plan;
    struct mproof_sockets sockets;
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
    struct mproof_papi *papi =
        mproof_event_list_has_names(list) ? mproof_papi_load(validation->ranks.papi_library) : NULL;
    bool opened = mproof_event_set_add_boxes(&set, papi, list);
    mproof_papi_unload(papi);
    if (!opened) {
        mproof_event_set_close(&set);
        traffic->why_dropped = "they could not be opened";
        return NULL;
    }

    struct mproof_controllers *controllers = mproof_allocate(1, sizeof(*controllers));
    *controllers = (struct mproof_controllers){
        .set = set,
        .plan = validation->memory,
        .sockets = mproof_sockets_of(topology),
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
    traffic->foreign_share = mproof_sockets_foreign_share(&controllers->sockets);
    traffic->totals = (struct mproof_counts){0};
    for (size_t i = 0; i < controllers->set.count; i++) {
        const struct mproof_counter *counter = &controllers->set.counters[i];
        if (mproof_sockets_serves_job(&controllers->sockets, counter->target.cpu))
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
        mproof_sockets_observe(&controllers->sockets, job);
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
        mproof_sockets_observe(&controllers->sockets, job);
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
