/*
 * An event set: open events that are read together and turned into metrics. It does no
 * floating-point arithmetic, which would be counted and could trap.
 */
#pragma once

#include <stddef.h>

#include "counters/descriptor.h"

/* One event on one target. */
struct mproof_counter {
    struct mproof_descriptor descriptor;
    struct mproof_event_target target;
    int64_t weight;
    mproof_metric_set adds, subtracts;
    uint32_t group_size; /* if it leads a group, of which the next counters are the members */
    struct mproof_event_sample last;
    struct mproof_event_sample older, newer; /* the running fraction is measured since `older` */
    uint64_t idle_since_ns; /* its enabled time when it was last seen to have run */
    int64_t count;          /* scaled up for the time in which it had no counter */
};

/* All zero is an empty event set. One caller at a time. */
struct mproof_event_set {
    size_t count, capacity;
    struct mproof_counter *counters;
    struct mproof_counts totals;
    const char *fault; /* once set, why the totals cannot be trusted */
};

/* These add nothing if they fail, and then set errno. */
bool mproof_event_set_add(struct mproof_event_set *set, const struct mproof_event *event,
                          struct mproof_event_target target);
bool mproof_event_set_add_list(struct mproof_event_set *set, const struct mproof_event_list *list,
                               struct mproof_event_target target);

/*
 * Adds a list as one group. A single system call reads a group, but the CPU must
 * have counters for all of it at once.
 */
bool mproof_event_set_add_group(struct mproof_event_set *set, const struct mproof_event_list *list,
                                struct mproof_event_target target);

/* Counting begins here. */
void mproof_event_set_start(struct mproof_event_set *set);

/* Brings `totals` up to date. False if there is a fault. */
bool mproof_event_set_read(struct mproof_event_set *set);

/* The last reading, at which an event that never had a counter is a fault however short the run. */
bool mproof_event_set_read_last(struct mproof_event_set *set);

/* Whether the events went without a counter for more than a hundredth of their time. */
bool mproof_event_set_is_multiplexed(const struct mproof_event_set *set);

/* Adds what `count` counts of a counter are worth. */
void mproof_counter_add(const struct mproof_counter *counter, int64_t count,
                        struct mproof_counts *totals);

/* Leaves the event set empty. */
void mproof_event_set_close(struct mproof_event_set *set);
