/* One perf_event descriptor, moved to a high number that is out of the application's way. */
#pragma once

#include <sys/types.h>

#include "counters/plan.h"

enum {
    MPROOF_MOST_MEMBERS = MPROOF_LIST_EVENTS + 1 /* of a group */
};

/* A thread and those that it goes on to create, with `cpu` -1; or a CPU, with `thread` -1. */
struct mproof_event_target {
    pid_t thread;
    int cpu;
};

struct mproof_descriptor {
    int number;
    uint64_t id; /* the kernel's, to tell when the application has closed or reused the number */
};

struct mproof_event_sample {
    uint64_t count, enabled_ns, running_ns;
};

/* Every PMU has these two. */
extern const struct mproof_event mproof_instructions_event, mproof_cycles_event;

/* Opens a disabled event. False sets errno. */
bool mproof_descriptor_open(const struct mproof_event *event, struct mproof_event_target target,
                            struct mproof_descriptor *out);

/* Opens a member of a group; the first, with a NULL `leader`, leads the rest. */
bool mproof_descriptor_open_member(const struct mproof_descriptor *leader,
                                   const struct mproof_event *event,
                                   struct mproof_event_target target,
                                   struct mproof_descriptor *out);

void mproof_descriptor_enable(struct mproof_descriptor descriptor);
void mproof_descriptor_close(struct mproof_descriptor descriptor);

/* Reads a lone event, with a `group_size` of 0, or a whole group. False if they are lost. */
bool mproof_descriptor_read(struct mproof_descriptor descriptor, uint32_t group_size,
                            struct mproof_event_sample *samples);
