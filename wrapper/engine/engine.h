/*
 * What the engine's threads share.
 *
 * A thread in the engine runs a copy of the application's code, made block by block as it first
 * runs (plan, probe, code_cache, block_table, mappings; arch.h has all that knows the processor).
 * Hot blocks are strung into traces, and each way out of a trace has a counter. dispatch, periodic
 * and thread run them; thread_counters, time_samples and code_account turn counters and samples
 * into figures. syscalls, signals and gate.h meet the kernel and the library's own functions, and
 * takeover, interruption and untracked the threads that the engine did not see begin. bursts/
 * decides what is counted, and traffic/ is the cache model.
 *
 * The engine runs between any two of the application's instructions. It is compiled without vector
 * registers, uses no floating point, heap or errno, and calls the C library or Zydis only after
 * mproof_thread_save_vectors. MPROOF_LOG=engine:debug shows why a thread was taken back, and at the
 * end how often each large site was counted.
 */
#pragma once

#include "common/record.h"
#include "wrapper/engine/traffic/cache_model.h"
#include "wrapper/node/link.h"

enum model_use {
    MODEL_OFF,
    MODEL_SAMPLED,
    MODEL_ALWAYS,
};

struct engine {
    struct mproof_record *record;
    struct mproof_node_facts node;
    mproof_metric_set metrics; /* those that it adds to the record */
    enum model_use model;
    int64_t ticks_per_ms;
    int64_t ns_per_tick;         /* in units of 2^-32 */
    _Atomic int64_t epoch_ticks; /* from which `ticks_per_ms` leads to the wall clock, of late */
    int64_t started_ticks;
    uintptr_t own_code_start, own_code_end; /* of this library, with bursts */
    bool has_time_samples, has_bursts;
    _Atomic bool is_read_by_others; /* not only by the first thread */
    _Atomic uint32_t context;
    _Atomic uint32_t nest; /* the marked phase and those around it, else MPROOF_NO_PHASE */
    _Atomic bool context_is_marked;
    _Atomic uint32_t phase_changes; /* by markers and pauses */
    struct thread *_Atomic marker;  /* the thread that made the last */
    _Atomic uint32_t busy_threads;
    _Atomic bool running;
};

extern struct engine mproof_engine;

/* What is counted while MPI_Pcontrol has paused the rank is thrown away. */
static inline bool mproof_engine_is_paused(void)
{
    return atomic_load_explicit(&mproof_engine.context, memory_order_relaxed) ==
           MPROOF_PAUSED_PHASE;
}

static inline int64_t mproof_ticks_to_ns(int64_t ticks)
{
    return (int64_t)((__int128)ticks * mproof_engine.ns_per_tick >> 32);
}

static inline int64_t mproof_us_to_ticks(int64_t microseconds)
{
    return microseconds * mproof_engine.ticks_per_ms / 1000;
}

/*
 * Returns nanoseconds since 1970, which ranks agree on. Ticks cannot stand in for that: each rank
 * has its own calibration, whose rounding alone would put it minutes from the others.
 */
int64_t mproof_engine_read_wall_clock(void);

/*
 * The next multiple on the wall clock of a spacing that is a power of two of milliseconds. Ranks do
 * their chores together then, and no collective waits for one rank after another.
 */
static inline int64_t mproof_next_shared_moment(int64_t now, int64_t spacing_ticks)
{
    return now + spacing_ticks - (now - mproof_engine.epoch_ticks) % spacing_ticks;
}

/* Makes the profile say that its counts are too low, and why. It calls the C library. */
void mproof_engine_missed(const char *why);
