/* The hardware events that were found to work on a node type, ready to be opened. */
#ifndef MPROOF_COUNTER_PLAN_H
#define MPROOF_COUNTER_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#include "common/record.h"
#include "common/settings.h"

enum {
    MPROOF_SET_EVENTS = 24,
    MPROOF_PLAN_NOTES = 6,
};

#define MPROOF_TIMING_METRICS \
    (MPROOF_METRIC_BIT(MPROOF_CYCLES) | MPROOF_METRIC_BIT(MPROOF_INSTRUCTIONS))
#define MPROOF_TRAFFIC_METRICS                                                                \
    (MPROOF_METRIC_BIT(MPROOF_DRAM_READ_BYTES) | MPROOF_METRIC_BIT(MPROOF_DRAM_WRITE_BYTES) | \
     MPROOF_METRIC_BIT(MPROOF_HBM_READ_BYTES) | MPROOF_METRIC_BIT(MPROOF_HBM_WRITE_BYTES))
#define MPROOF_EXTRA_METRICS (((UINT64_C(1) << MPROOF_EXTRA_COUNT) - 1) << MPROOF_EXTRA_1)

/* Each count of an event is worth `weight` of every metric in `adds`. */
struct mproof_event {
    char name[192]; /* as PAPI spells it; empty if the event is opened by its encoding */
    char box[32];   /* a memory controller's PMU in the kernel; here and in `name`, * is a number */
    bool has_encoding;
    bool per_128_bits; /* the weight is for each 128 bits of the SVE vector length */
    uint32_t type;     /* these three as in perf_event_attr; a box has a type of its own */
    uint64_t config, config1;
    int64_t weight;
    mproof_metric_set adds, subtracts;
};

struct mproof_event_set {
    uint32_t count;
    struct mproof_event events[MPROOF_SET_EVENTS];
};

/* What a rank counts. All zero: nothing. */
struct mproof_counter_plan {
    char papi_library[512];
    struct mproof_event_set set;
    bool multiplexed;       /* the CPU has fewer counters than the set has events */
    bool encodings_checked; /* the set also gave the known answers when opened without PAPI */
    bool has_controllers;   /* the agent counts the memory controllers */
    char why_no_flops[160];
    char core_misses[128]; /* what its events of memory traffic leave out */
    char notes[MPROOF_PLAN_NOTES][MPROOF_NOTE_BYTES]; /* for the profile; the rest are empty */
};

static inline bool mproof_hardware_allowed(void)
{
    return mproof_setting_is(MPROOF_SETTING_COUNTERS, "auto") ||
           mproof_setting_is(MPROOF_SETTING_COUNTERS, "papi");
}

static inline mproof_metric_set mproof_event_set_metrics(const struct mproof_event_set *set)
{
    mproof_metric_set metrics = 0;
    for (uint32_t i = 0; i < set->count; i++)
        metrics |= set->events[i].adds;
    return metrics;
}

static inline bool mproof_event_set_has_names(const struct mproof_event_set *set)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (*set->events[i].name)
            return true;
    return false;
}

#endif
