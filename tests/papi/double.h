/*
 * A double for the kernel's side of perf_event, loaded with LD_AUDIT so that it also reaches the
 * node agent and its helpers. machines.py describes the machine that it plays.
 *
 * Nothing is counted until a program says what it has done, through these requests.
 */
#pragma once

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* In the order of QUANTITIES in machines.py. */
enum quantity {
    FLOPS_BY_CLASS, /* double and then single precision, each scalar, 128, 256 and 512 bits wide */
    SCALAR_OPERATIONS = 8,
    PACKED_OPERATIONS,
    BYTES_READ,
    BYTES_WRITTEN,
    BYTES_UPDATED,     /* the part of those written whose lines a load had just fetched */
    REMOTE_BYTES_READ, /* by the cores of another socket, beside BYTES_READ */
    REMOTE_BYTES_WRITTEN,
    FAST_BYTES_READ,
    FAST_BYTES_WRITTEN,
    NANOSECONDS,
    QUANTITY_COUNT,
};

enum fault {
    NO_FAULT,
    FALLING,
    STALE_COUNTS,
    STALE_READINGS,
    NO_RUNNING_TIME,
    UNREADABLE,
    SLOW_READINGS,
};

struct work {
    int socket;
    double amounts[QUANTITY_COUNT];
};

/* From now on, the events of the PMU of this type go wrong; with a type of -1, of all boxes. */
struct sabotage {
    int type;
    enum fault fault;
};

enum {
    DOUBLE_DESCRIPTOR = -4711,
    AGENT_HAS_STOPPED = 1 << 30, /* the answer to DOUBLE_AGENT_COUNTS once it has closed them */
    DOUBLE_WORK = 1,
    DOUBLE_SABOTAGE,
    DOUBLE_AGENT_COUNTS, /* returns how many readings of memory controllers the agent has begun */
    DOUBLE_RANK_COUNTS,  /* returns how many readings of its own events this process has begun */
};

static inline int tell_double(unsigned long request, const void *argument)
{
    return ioctl(DOUBLE_DESCRIPTOR, request, argument);
}

/* Once a second reading has begun, the first has seen all that was done before this call. */
static inline void await_reading(unsigned long request)
{
    int before = tell_double(request, NULL);
    for (int now = before, waited_ms = 0; now != AGENT_HAS_STOPPED && now < before + 2;
         now = tell_double(request, NULL)) {
        if (waited_ms++ == 30000)
            abort();
        usleep(1000);
    }
}
