/* A rank without MPI, whose time passes only when a test says so. A tick is a nanosecond. */
#pragma once

#include "tests/mpi/driven_clock.h"
#include "wrapper/rank/call_timing.h"
#include "wrapper/rank/waiting.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

extern struct driven {
    int64_t now, clock_readings;
    int64_t cpu, sleeps, blocks_written; /* of the main thread */
    int64_t sampled_cpu, next_sample;    /* its CPU time at its last and its next sample */
    int64_t sample_cost;
    int64_t slice_end; /* the main thread's CPU time at which it loses its core; 0 for never */
    int64_t slice, absence, switch_cost;
} driven;

void start_rank(void);

/* The main thread runs for that long, and may be sampled or lose its core meanwhile. */
void spend(enum mproof_activity activity, int64_t ticks);
void run_for(int64_t ticks); /* at work, unless it is inside a call */
void sleep_for(int64_t ticks);

/* These do what the wrappers do. A call site is any number but 0. */
const struct mproof_site *enter_call(uintptr_t site);
void leave_call(int64_t bytes);
const struct mproof_site *call_for(uintptr_t site, int64_t ticks, int64_t bytes);
const struct mproof_site *poll_for(int64_t ticks, bool has_large_transfer);

/* These read the record as the agent does. */
struct mproof_reading read_total(void);
struct mproof_reading read_phase(const char *name);
struct mproof_site_reading read_site(const struct mproof_site *site);
