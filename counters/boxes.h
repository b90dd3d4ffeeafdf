/*
 * Memory controllers as the kernel shows them. Each is an uncore PMU, which Intel calls a box, and
 * is read on one CPU of its socket.
 */
#pragma once

#include "counters/event_set.h"

/* The name of a box or of its event, with the * replaced. The caller frees it. */
char *mproof_box_numbered(const char *text, const char *number);

bool mproof_box_exists(const struct mproof_event *event);

/* Adds every event on each of its boxes, once for each socket. False sets errno. */
bool mproof_event_set_add_boxes(struct mproof_event_set *set, const struct mproof_event_list *list);
