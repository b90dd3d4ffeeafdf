/* The double's events. Functions return a result or a negative errno, as system calls do. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    NOT_AN_EVENT = -9999
};

long double_open(const struct perf_event_attr *attributes, int pid, int cpu, int leader);
long double_ioctl(int descriptor, unsigned long request, void *argument);
long double_read(int descriptor, void *buffer, size_t bytes);
void double_duplicated(int descriptor, int copy);
void double_closing(int descriptor);

/* On the real kernel, page faults stand in for scalar FLOPs, and time for instructions. */
void double_rewrite_as_software(struct perf_event_attr *attributes);
