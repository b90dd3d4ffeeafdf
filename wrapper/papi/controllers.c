/* Samples the memory controllers, and watches for channels that die. */
#include "wrapper/papi/controllers.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "wrapper/papi/boxes.h"

/* Reading a box interrupts one of the socket's CPUs, where a rank may be running. */
#define SHORTEST_READING_SECONDS 0.02
#define LONGEST_READING_SECONDS 0.25
#define WINDOW_SECONDS 0.2
#define STALE_SECONDS 0.5

enum {
    BUSY_BYTES = 64 << 20, /* so many are spread over all channels of a NUMA node */
    STARTING_MS = 1,
};

struct mproof_controllers {
    struct mproof_meter meter;
    struct mproof_memory_plan plan;
    struct mproof_sockets sockets;
    struct mproof_traffic *traffic;
    size_t *socket_of;     /* for each channel */
    int64_t *window_count; /* each channel's count when its window began */
    int64_t started_ns, all_counts;
    double read_seconds, window_seconds, moved_seconds, point_interval;
    bool ended;
};

struct mproof_controllers *mproof_controllers_open(const struct mproof_survey *survey,
                                                   hwloc_topology_t topology,
                                                   struct mproof_traffic *traffic)
{
    const struct mproof_event_set *set = &survey->memory.set;
    if (!set->count)
        return NULL;
    struct mproof_meter meter = {0};
    struct mproof_papi *papi =
        mproof_event_set_has_names(set) ? mproof_papi_load(survey->ranks.papi_library) : NULL;
    bool opened = mproof_meter_add_boxes(&meter, papi, set);
    mproof_papi_unload(papi);
    if (!opened) {
        mproof_meter_close(&meter);
        traffic->why_dropped = "they could not be opened";
        return NULL;
    }

    struct mproof_controllers *controllers = mproof_allocate(1, sizeof(*controllers));
    *controllers = (struct mproof_controllers){
        .meter = meter,
        .plan = survey->memory,
        .sockets = mproof_sockets_of(topology),
        .traffic = traffic,
        .socket_of = mproof_allocate(meter.count, sizeof(size_t)),
        .window_count = mproof_allocate(meter.count, sizeof(int64_t)),
        .point_interval = SHORTEST_READING_SECONDS / 2,
    };
    for (size_t i = 0; i < meter.count; i++)
        controllers->socket_of[i] =
            mproof_sockets_find(&controllers->sockets, meter.channels[i].target.cpu);
    return controllers;
}

/* A window ends once the socket has read enough from this kind of memory for a verdict. */
static bool has_dead_channel(struct mproof_controllers *controllers, size_t socket, int kind)
{
    const struct mproof_meter *meter = &controllers->meter;
    int64_t bytes = 0;
    uint32_t live = 0;
    for (int pass = 0; pass < 2 && (!pass || bytes >= BUSY_BYTES); pass++)
        for (size_t i = 0; i < meter->count; i++) {
            const struct mproof_channel *channel = &meter->channels[i];
            if (controllers->socket_of[i] != socket ||
                !(channel->adds & MPROOF_METRIC_BIT(mproof_memory_reads[kind])))
                continue;
            if (pass) {
                live += channel->count > controllers->window_count[i];
                controllers->window_count[i] = channel->count;
            } else {
                bytes += (channel->count - controllers->window_count[i]) * channel->weight;
            }
        }
    return bytes >= BUSY_BYTES && live < controllers->plan.live_channels[kind];
}

static const char *find_fault(struct mproof_controllers *controllers, bool window_ends)
{
    if (controllers->meter.fault)
        return controllers->meter.fault;

    /* Even an idle node moves some lines. */
    int64_t all_counts = 0;
    for (size_t i = 0; i < controllers->meter.count; i++)
        all_counts += controllers->meter.channels[i].count;
    if (all_counts != controllers->all_counts)
        controllers->moved_seconds = controllers->read_seconds;
    controllers->all_counts = all_counts;
    if (controllers->read_seconds - controllers->moved_seconds >= STALE_SECONDS ||
        (controllers->ended && !all_counts))
        return "the counts went stale";

    /* Over less than a window, a multiplexed channel may not have had its turn. */
    if (!window_ends && controllers->traffic->multiplexed)
        return NULL;
    for (size_t socket = 0; socket < controllers->sockets.count; socket++)
        for (int kind = 0; kind < MPROOF_MEMORY_KINDS; kind++)
            if (has_dead_channel(controllers, socket, kind))
                return "a channel stopped counting";
    return NULL;
}

/* The newest point stands for the present until an interval has passed since the one before. */
static void add_point(struct mproof_controllers *controllers)
{
    struct mproof_traffic *traffic = controllers->traffic;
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
    struct mproof_traffic *traffic = controllers->traffic;
    traffic->known = mproof_event_set_metrics(&controllers->plan.set);
    traffic->undivided = controllers->plan.undivided;
    traffic->multiplexed = mproof_meter_is_multiplexed(&controllers->meter);
    traffic->foreign_share = mproof_sockets_foreign_share(&controllers->sockets);
    traffic->totals = (struct mproof_counts){0};
    for (size_t i = 0; i < controllers->meter.count; i++)
        if (mproof_sockets_belongs_to_job(&controllers->sockets, controllers->socket_of[i]))
            mproof_channel_add(&controllers->meter.channels[i],
                               controllers->meter.channels[i].count, &traffic->totals);
    add_point(controllers);
}

static void take_reading(struct mproof_controllers *controllers, const struct mproof_job_state *job)
{
    bool window_ends = controllers->read_seconds - controllers->window_seconds >= WINDOW_SECONDS;
    if (controllers->ended)
        mproof_meter_read_last(&controllers->meter);
    else
        mproof_meter_read(&controllers->meter);
    if (window_ends || controllers->ended) {
        controllers->window_seconds = controllers->read_seconds;
        mproof_sockets_observe(&controllers->sockets, job);
    }
    publish(controllers);
    controllers->traffic->why_dropped = find_fault(controllers, window_ends);
    controllers->ended |= controllers->traffic->why_dropped != NULL;
    if (controllers->ended)
        mproof_meter_close(&controllers->meter);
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
        mproof_meter_start(&controllers->meter);
        controllers->started_ns = mproof_clock_ns(CLOCK_MONOTONIC);
        mproof_sockets_observe(&controllers->sockets, job);
    }
    double seconds = 1e-9 * (double)(mproof_clock_ns(CLOCK_MONOTONIC) - controllers->started_ns);
    double interval = fmin(fmax(seconds / 100, SHORTEST_READING_SECONDS), LONGEST_READING_SECONDS);
    controllers->ended = !job->running;
    if (controllers->ended || seconds - controllers->read_seconds >= interval) {
        controllers->read_seconds = seconds;
        take_reading(controllers, job);
    }
    /* What the node does after the last rank's end then adds at most one part in a hundred. */
    return STARTING_MS + (int)fmin(10 * seconds, 1000 * interval);
}
