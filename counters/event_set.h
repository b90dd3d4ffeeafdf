/*
 * Open events, read together and turned into metrics. It does no floating-point arithmetic, which
 * would be counted and could trap.
 */
#ifndef MPROOF_PAPI_METER_H
#define MPROOF_PAPI_METER_H

#include <stddef.h>

#include "counters/descriptor.h"

/* One event on one target. */
struct mproof_channel {
    struct mproof_descriptor descriptor;
    struct mproof_target target;
    int64_t weight;
    mproof_metric_set adds, subtracts;
    uint32_t group_size; /* if it leads a group, of which the next channels are the members */
    struct mproof_event_sample last;
    struct mproof_event_sample older, newer; /* the running fraction is measured since `older` */
    uint64_t idle_since_ns; /* its enabled time when it was last seen to have run */
    int64_t count;          /* scaled up for the time in which it had no counter */
};

/* All zero is an empty meter. One caller at a time. */
struct mproof_meter {
    size_t count, capacity;
    struct mproof_channel *channels;
    struct mproof_counts totals;
    const char *fault; /* once set, why the totals cannot be trusted */
};

/* These add nothing if they fail, and then set errno. `papi` may be NULL. */
bool mproof_meter_add(struct mproof_meter *meter, struct mproof_papi *papi,
                      const struct mproof_event *event, struct mproof_target target);
bool mproof_meter_add_set(struct mproof_meter *meter, struct mproof_papi *papi,
                          const struct mproof_event_set *set, struct mproof_target target);

/* Adds a set by its encodings as a group, which one system call reads but which must fit. */
bool mproof_meter_add_group(struct mproof_meter *meter, const struct mproof_event_set *set,
                            struct mproof_target target);

/* Counting begins here. */
void mproof_meter_start(struct mproof_meter *meter);

/* Brings `totals` up to date. False if there is a fault. */
bool mproof_meter_read(struct mproof_meter *meter);

/* The last reading, at which an event that never had a counter is a fault however short the run. */
bool mproof_meter_read_last(struct mproof_meter *meter);

/* Whether the events went without a counter for more than a hundredth of their time. */
bool mproof_meter_is_multiplexed(const struct mproof_meter *meter);

/* Adds what `count` counts of a channel are worth. */
void mproof_channel_add(const struct mproof_channel *channel, int64_t count,
                        struct mproof_counts *totals);

/* Leaves the meter empty. */
void mproof_meter_close(struct mproof_meter *meter);

#endif
