/* A rank without MPI, whose time passes only when a test says so. A tick is a nanosecond. */
#pragma once

#include "tests/mpi/driven_clock.h"
#include "wrapper/rank/call_timing.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

enum {
    IDLE_GAP = 22,   /* what the rank works out from the cost of the clock as it starts */
    MPI_THREAD = -2, /* the id of a thread that the MPI library has started */
};

extern struct driven {
    int64_t now, clock_readings, reading_cost;
    int64_t cpu, sleeps;                 /* of the main thread */
    int64_t workers_cpu, mpi_thread_cpu; /* of the others */
    int64_t pool_spin; /* how long the idle threads of a pool spin; 0 if there is none */
    int64_t flops, counter_cost;
    int64_t slice_end; /* the main thread's CPU time at which it loses its core; 0 for never */
    int64_t slice, absence, switch_cost;
} driven;

void start_rank(bool watch_threads);

/* The main thread runs for that long, and may lose its core meanwhile. */
void run_for(int64_t ticks);
void sleep_for(int64_t ticks);

/* These do what the wrappers do. A call site is any number but 0. */
const struct mproof_site *enter_call(uintptr_t site);
void leave_call(int64_t bytes);
const struct mproof_site *call_for(uintptr_t site, int64_t ticks, int64_t bytes);
void collective_for(uintptr_t site, int64_t ticks);
const struct mproof_site *poll_for(int64_t ticks, int64_t pending_bytes);

/* These read the record as the agent does. */
struct mproof_reading read_total(void);
struct mproof_reading read_phase(const char *name, uintptr_t site, int64_t *calls);
struct mproof_site_reading read_site(const struct mproof_site *site);
