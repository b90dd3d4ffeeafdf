/* Reads events, scales those that share counters, and notices when one goes wrong. */
#include "counters/event_set.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* The kernel rotates events every few milliseconds, so each gets many turns in this time. */
static const int64_t WINDOW_NS = 200000000;

static const char NEVER_RAN[] = "an event got no running time";

static int64_t weight_of(const struct mproof_event *event)
{
    if (!event->per_128_bits)
        return event->weight;
    int length = prctl(PR_SVE_GET_VL);
    return length < 0 ? 0 : event->weight * (length & PR_SVE_VL_LEN_MASK) / 16;
}

/* The next channel, to be counted once its descriptor is open. */
static struct mproof_channel *next_channel(struct mproof_meter *meter,
                                           const struct mproof_event *event,
                                           struct mproof_target target)
{
    if (meter->count == meter->capacity) {
        size_t capacity = 2 * meter->capacity + 8;
        struct mproof_channel *grown = realloc(meter->channels, capacity * sizeof(*grown));
        if (!grown)
            return NULL;
        meter->channels = grown;
        meter->capacity = capacity;
    }
    meter->channels[meter->count] = (struct mproof_channel){.target = target,
                                                            .weight = weight_of(event),
                                                            .adds = event->adds,
                                                            .subtracts = event->subtracts};
    return &meter->channels[meter->count];
}

static void close_from(struct mproof_meter *meter, size_t first)
{
    int cause = errno;
    while (meter->count > first)
        mproof_descriptor_close(meter->channels[--meter->count].descriptor);
    errno = cause;
}

bool mproof_meter_add(struct mproof_meter *meter, struct mproof_papi *papi,
                      const struct mproof_event *event, struct mproof_target target)
{
    struct mproof_channel *channel = next_channel(meter, event, target);
    if (!channel || !mproof_descriptor_open(papi, event, target, &channel->descriptor))
        return false;
    meter->count++;
    return true;
}

bool mproof_meter_add_set(struct mproof_meter *meter, struct mproof_papi *papi,
                          const struct mproof_event_set *set, struct mproof_target target)
{
    size_t first = meter->count;
    for (uint32_t i = 0; i < set->count; i++)
        if (!mproof_meter_add(meter, papi, &set->events[i], target)) {
            close_from(meter, first);
            return false;
        }
    return true;
}

/* The last member is the first that an ending thread hands back, and so the one counted twice. */
bool mproof_meter_add_group(struct mproof_meter *meter, const struct mproof_event_set *set,
                            struct mproof_target target)
{
    static const struct mproof_event nothing = {
        .has_encoding = true, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    size_t first = meter->count;
    for (uint32_t i = 0; i <= set->count; i++) {
        const struct mproof_event *event = i < set->count ? &set->events[i] : &nothing;
        struct mproof_channel *channel = next_channel(meter, event, target);
        if (!channel ||
            !mproof_descriptor_open_member(i ? &meter->channels[first].descriptor : NULL, event,
                                           target, &channel->descriptor)) {
            close_from(meter, first);
            return false;
        }
        meter->count++;
    }
    meter->channels[first].group_size = set->count + 1;
    return true;
}

static size_t channels_read_with(const struct mproof_channel *channel)
{
    return channel->group_size ? channel->group_size : 1;
}

void mproof_meter_start(struct mproof_meter *meter)
{
    for (size_t i = 0; i < meter->count; i += channels_read_with(&meter->channels[i]))
        mproof_descriptor_enable(meter->channels[i].descriptor);
}

static void add_to(struct mproof_counts *totals, mproof_metric_set metrics, int64_t amount)
{
    for (; metrics; metrics &= metrics - 1)
        totals->of[__builtin_ctzll(metrics)] += amount;
}

void mproof_channel_add(const struct mproof_channel *channel, int64_t count,
                        struct mproof_counts *totals)
{
    add_to(totals, channel->adds, count * channel->weight);
    add_to(totals, channel->subtracts, -count * channel->weight);
}

/* For a moment some kernels count an ending thread twice, which the next reading takes back. */
static bool has_fallen(const struct mproof_channel *channel, uint64_t count)
{
    if (channel->target.thread < 0)
        return count < channel->last.count;
    return count < channel->older.count || count < channel->last.count / 2;
}

/*
 * The running fraction of the interval itself would be 0 or 1 for a short phase. That of a longer
 * window gives such phases the right count on average.
 */
static void advance(struct mproof_meter *meter, struct mproof_channel *channel,
                    struct mproof_event_sample now)
{
    int64_t enabled_ns = (int64_t)(now.enabled_ns - channel->older.enabled_ns);
    int64_t running_ns = (int64_t)(now.running_ns - channel->older.running_ns);
    if (now.running_ns != channel->last.running_ns)
        channel->idle_since_ns = now.enabled_ns;
    if (has_fallen(channel, now.count))
        meter->fault = "a count fell";
    else if ((int64_t)(now.enabled_ns - channel->idle_since_ns) >= WINDOW_NS)
        meter->fault = NEVER_RAN;
    if (meter->fault)
        return;

    int64_t counted = (int64_t)(now.count - channel->last.count);
    if (running_ns > 0 && running_ns < enabled_ns)
        counted = (int64_t)(((__int128_t)counted * enabled_ns + running_ns / 2) / running_ns);
    channel->count += counted;
    mproof_channel_add(channel, counted, &meter->totals);

    /* Cycles and instructions often have counters of their own, which would flatter the rest. */
    if (channel->adds & ~MPROOF_TIMING_METRICS) {
        int64_t *totals = meter->totals.of;
        totals[MPROOF_COUNTER_ENABLED_NS] += (int64_t)(now.enabled_ns - channel->last.enabled_ns);
        totals[MPROOF_COUNTER_RUNNING_NS] += (int64_t)(now.running_ns - channel->last.running_ns);
    }
    channel->last = now;
    if ((int64_t)(now.enabled_ns - channel->newer.enabled_ns) >= WINDOW_NS) {
        channel->older = channel->newer;
        channel->newer = now;
    }
}

bool mproof_meter_read(struct mproof_meter *meter)
{
    for (size_t i = 0; i < meter->count && !meter->fault;) {
        struct mproof_channel *first = &meter->channels[i];
        struct mproof_event_sample samples[MPROOF_MOST_MEMBERS];
        if (!mproof_descriptor_read(first->descriptor, first->group_size, samples))
            meter->fault = "an event could no longer be read";
        for (size_t member = 0; member < channels_read_with(first) && !meter->fault; member++, i++)
            advance(meter, &first[member], samples[member]);
    }
    return !meter->fault;
}

bool mproof_meter_read_last(struct mproof_meter *meter)
{
    mproof_meter_read(meter);
    /* Threads that hardly ran may well have missed their turn. */
    uint64_t enabled_ns = 0, starved_ns = 0;
    for (size_t i = 0; i < meter->count; i++) {
        struct mproof_event_sample last = meter->channels[i].last;
        enabled_ns += last.enabled_ns;
        starved_ns += last.running_ns ? 0 : last.enabled_ns;
    }
    if (!meter->fault && starved_ns > enabled_ns / 100)
        meter->fault = NEVER_RAN;
    return !meter->fault;
}

bool mproof_meter_is_multiplexed(const struct mproof_meter *meter)
{
    const int64_t *totals = meter->totals.of;
    return totals[MPROOF_COUNTER_RUNNING_NS] < totals[MPROOF_COUNTER_ENABLED_NS] / 100 * 99;
}

void mproof_meter_close(struct mproof_meter *meter)
{
    close_from(meter, 0);
    free(meter->channels);
    *meter = (struct mproof_meter){0};
}
