/* The hardware events that were found to work on a node type, ready to be opened. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/record.h"

enum {
    MPROOF_LIST_EVENTS = 48,
    MPROOF_PLAN_NOTES = 6,
};

#define MPROOF_TIMING_METRICS \
    (MPROOF_METRIC_BIT(MPROOF_CYCLES) | MPROOF_METRIC_BIT(MPROOF_INSTRUCTIONS))
#define MPROOF_WRITE_METRICS \
    (MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES) | MPROOF_METRIC_BIT(MPROOF_HBM_WRITE_BYTES))
#define MPROOF_TRAFFIC_METRICS                                                              \
    (MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES) | MPROOF_METRIC_BIT(MPROOF_HBM_READ_BYTES) | \
     MPROOF_WRITE_METRICS | MPROOF_METRIC_BIT(MPROOF_L3_BYTES))
#define MPROOF_EXTRA_METRICS (((UINT64_C(1) << MPROOF_EXTRA_COUNT) - 1) << MPROOF_EXTRA_1)

/* Each count of an event is worth `weight` of every metric in `adds`. */
struct mproof_event {
    char name[192]; /* as PAPI spells it; empty if the encoding does not come from PAPI */
    char box[32];   /* a memory controller's PMU in the kernel; here and in `name`, * is a number */
    bool has_encoding;
    bool per_128_bits;              /* the weight is for each 128 bits of the SVE vector length */
    bool counts_kernel, skips_user; /* as a user's own event may ask */
    uint32_t type; /* these three as in perf_event_attr; a box has a type of its own */
    uint64_t config, config1;
    int64_t weight;
    mproof_metric_set adds, subtracts;
};

/* Events that could be opened. Once they are open they make up a struct mproof_event_set. */
struct mproof_event_list {
    uint32_t count;
    struct mproof_event events[MPROOF_LIST_EVENTS];
};

/* What a rank counts. All zero: nothing. */
struct mproof_counter_plan {
    struct mproof_event_list list;
    bool multiplexed;     /* the CPU has fewer counters than the list has events */
    bool has_controllers; /* the agent counts the memory controllers */
    char why_no_flops[160];
    char core_misses[144]; /* what its events of memory traffic leave out */
    char notes[MPROOF_PLAN_NOTES][MPROOF_NOTE_BYTES]; /* for the profile; the rest are empty */
};

static inline mproof_metric_set mproof_event_list_metrics(const struct mproof_event_list *list)
{
    mproof_metric_set metrics = 0;
    for (uint32_t i = 0; i < list->count; i++)
        metrics |= list->events[i].adds;
    return metrics;
}

static inline bool mproof_event_list_counts(const struct mproof_event_list *list,
                                            enum mproof_metric metric)
{
    return mproof_event_list_metrics(list) & MPROOF_METRIC_BIT(metric);
}
