/*
 * Memory controllers as the kernel shows them. Each is an uncore PMU, which Intel calls a box, and
 * is read on one CPU of its socket.
 */
#pragma once

#include "counters/event_set.h"

/* The event with the name that PAPI gives it on the box of this number and on this CPU. */
struct mproof_event mproof_event_on_box(const struct mproof_event *event, const char *number,
                                        int cpu);

bool mproof_box_exists(const struct mproof_event *event);

/* Adds every event on each of its boxes, once for each socket. False sets errno. */
bool mproof_event_set_add_boxes(struct mproof_event_set *set, struct mproof_papi *papi,
                                const struct mproof_event_list *list);
