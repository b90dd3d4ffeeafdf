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

/* Fills in the next counter. The caller adds it to `count` once its descriptor is open. */
static struct mproof_counter *next_counter(struct mproof_event_set *set,
                                           const struct mproof_event *event,
                                           struct mproof_event_target target)
{
    if (set->count == set->capacity) {
        size_t capacity = 2 * set->capacity + 8;
        struct mproof_counter *grown = realloc(set->counters, capacity * sizeof(*grown));
        if (!grown)
            return NULL;
        set->counters = grown;
        set->capacity = capacity;
    }
    set->counters[set->count] = (struct mproof_counter){.target = target,
                                                        .weight = weight_of(event),
                                                        .adds = event->adds,
                                                        .subtracts = event->subtracts};
    return &set->counters[set->count];
}

static void close_from(struct mproof_event_set *set, size_t first)
{
    int cause = errno;
    while (set->count > first)
        mproof_descriptor_close(set->counters[--set->count].descriptor);
    errno = cause;
}

bool mproof_event_set_add(struct mproof_event_set *set, const struct mproof_event *event,
                          struct mproof_event_target target)
{
    struct mproof_counter *counter = next_counter(set, event, target);
    if (!counter || !mproof_descriptor_open(event, target, &counter->descriptor))
        return false;
    set->count++;
    return true;
}

bool mproof_event_set_add_list(struct mproof_event_set *set, const struct mproof_event_list *list,
                               struct mproof_event_target target)
{
    size_t first = set->count;
    for (uint32_t i = 0; i < list->count; i++)
        if (!mproof_event_set_add(set, &list->events[i], target)) {
            close_from(set, first);
            return false;
        }
    return true;
}

/*
 * While a thread ends, some kernels count the last member of its group twice. So the group ends
 * with a dummy event.
 */
bool mproof_event_set_add_group(struct mproof_event_set *set, const struct mproof_event_list *list,
                                struct mproof_event_target target)
{
    static const struct mproof_event nothing = {
        .has_encoding = true, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    size_t first = set->count;
    for (uint32_t i = 0; i <= list->count; i++) {
        const struct mproof_event *event = i < list->count ? &list->events[i] : &nothing;
        struct mproof_counter *counter = next_counter(set, event, target);
        if (!counter || !mproof_descriptor_open_member(i ? &set->counters[first].descriptor : NULL,
                                                       event, target, &counter->descriptor)) {
            close_from(set, first);
            return false;
        }
        set->count++;
    }
    set->counters[first].group_size = list->count + 1;
    return true;
}

static size_t counters_read_with(const struct mproof_counter *counter)
{
    return counter->group_size ? counter->group_size : 1;
}

void mproof_event_set_start(struct mproof_event_set *set)
{
    for (size_t i = 0; i < set->count; i += counters_read_with(&set->counters[i]))
        mproof_descriptor_enable(set->counters[i].descriptor);
}

static void add_to(struct mproof_counts *totals, mproof_metric_set metrics, int64_t amount)
{
    for (; metrics; metrics &= metrics - 1)
        totals->of[__builtin_ctzll(metrics)] += amount;
}

void mproof_counter_add(const struct mproof_counter *counter, int64_t count,
                        struct mproof_counts *totals)
{
    add_to(totals, counter->adds, count * counter->weight);
    add_to(totals, counter->subtracts, -count * counter->weight);
}

/* For a moment some kernels count an ending thread twice, which the next reading takes back. */
static bool has_fallen(const struct mproof_counter *counter, uint64_t count)
{
    if (counter->target.thread < 0)
        return count < counter->last.count;
    return count < counter->older.count || count < counter->last.count / 2;
}

/*
 * A multiplexed count is scaled up by the share of the time in which the event ran. Within a short
 * phase that share is 0 or 1, so it is taken over a longer window, which is right on average.
 */
static void advance(struct mproof_event_set *set, struct mproof_counter *counter,
                    struct mproof_event_sample now)
{
    int64_t enabled_ns = (int64_t)(now.enabled_ns - counter->older.enabled_ns);
    int64_t running_ns = (int64_t)(now.running_ns - counter->older.running_ns);
    if (now.running_ns != counter->last.running_ns)
        counter->idle_since_ns = now.enabled_ns;
    if (has_fallen(counter, now.count))
        set->fault = "a count fell";
    else if ((int64_t)(now.enabled_ns - counter->idle_since_ns) >= WINDOW_NS)
        set->fault = NEVER_RAN;
    if (set->fault)
        return;

    int64_t counted = (int64_t)(now.count - counter->last.count);
    if (running_ns > 0 && running_ns < enabled_ns)
        counted = (int64_t)(((__int128_t)counted * enabled_ns + running_ns / 2) / running_ns);
    counter->count += counted;
    mproof_counter_add(counter, counted, &set->totals);

    /* Cycles and instructions often have fixed counters, which would hide multiplexing. */
    if (counter->adds & ~MPROOF_TIMING_METRICS) {
        int64_t *totals = set->totals.of;
        totals[MPROOF_COUNTER_ENABLED_NS] += (int64_t)(now.enabled_ns - counter->last.enabled_ns);
        totals[MPROOF_COUNTER_RUNNING_NS] += (int64_t)(now.running_ns - counter->last.running_ns);
    }
    counter->last = now;
    if ((int64_t)(now.enabled_ns - counter->newer.enabled_ns) >= WINDOW_NS) {
        counter->older = counter->newer;
        counter->newer = now;
    }
}

bool mproof_event_set_read(struct mproof_event_set *set)
{
    for (size_t i = 0; i < set->count && !set->fault;) {
        struct mproof_counter *first = &set->counters[i];
        struct mproof_event_sample samples[MPROOF_MOST_MEMBERS];
        if (!mproof_descriptor_read(first->descriptor, first->group_size, samples))
            set->fault = "an event could no longer be read";
        for (size_t member = 0; member < counters_read_with(first) && !set->fault; member++, i++)
            advance(set, &first[member], samples[member]);
    }
    return !set->fault;
}

bool mproof_event_set_read_last(struct mproof_event_set *set)
{
    mproof_event_set_read(set);
    /* The events of a thread that hardly ran may never have had a turn, which does no harm. */
    uint64_t enabled_ns = 0, starved_ns = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct mproof_event_sample last = set->counters[i].last;
        enabled_ns += last.enabled_ns;
        starved_ns += last.running_ns ? 0 : last.enabled_ns;
    }
    if (!set->fault && starved_ns > enabled_ns / 100)
        set->fault = NEVER_RAN;
    return !set->fault;
}

bool mproof_event_set_is_multiplexed(const struct mproof_event_set *set)
{
    const int64_t *totals = set->totals.of;
    return totals[MPROOF_COUNTER_RUNNING_NS] < totals[MPROOF_COUNTER_ENABLED_NS] / 100 * 99;
}

void mproof_event_set_close(struct mproof_event_set *set)
{
    close_from(set, 0);
    free(set->counters);
    *set = (struct mproof_event_set){0};
}
