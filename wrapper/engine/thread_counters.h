/*
 * A thread's counts and time. Each exit has a countdown, and calls the engine when that reaches
 * zero. That one mechanism lists the exits that are in use, so that a flush reads only those;
 * samples the time; and lets long loops look at the clock. The caller holds the thread's lock.
 */
#pragma once

#include "common/record.h"
#include "wrapper/engine/code_account.h"

/* An exit in use. Most stand still between two flushes, which this tells without a look at them. */
struct active_exit {
    uint32_t number;
    int32_t flushed_counter; /* or -1 if the exit has called the engine since */
    uint32_t last_flush;     /* at which it may still stand still, and stay on the list */
};

struct thread_counters {
    struct exit *exits;
    int32_t *values; /* one for each exit, dense so that hot ones share cache lines */
    struct active_exit *active;
    uint32_t active_count, flushes;
    struct mproof_record_thread *row;
    bool is_first; /* the rank's delay is taken to be this thread's */

    /* By metric, and not yet in the row: what has just run, and estimates of all other work. */
    int64_t unflushed[MPROOF_METRIC_COUNT], estimated[MPROOF_METRIC_COUNT];
    /* All that the running interval has been counted to do. */
    int64_t interval_work[MPROOF_METRIC_COUNT];
    struct block_store *store;
    int64_t next_publication;

    uint64_t random;
    const struct exit *last_sampled;
    int64_t quantum; /* instructions between that exit's samples */
    int64_t clock, mpi_clock;
    int64_t unsampled_ticks, usual_ticks;
    int64_t unassigned_ticks;         /* of work, not yet given to a block */
    int64_t work_samples, walk_ticks; /* the second: what walking the stack usually takes */
    bool has_time_samples; /* which tell better than the exits which blocks take the time */
    int64_t delay_ticks;   /* in all */
    int64_t active_ticks;  /* in all, in translated code */
    int64_t started_at;    /* in those */
    _Atomic int64_t last_busy;
    int64_t next_tick_at;
    struct traffic traffic;
};

void mproof_thread_counters_init(struct thread_counters *counters, struct exit *exits,
                                 int32_t *values, struct active_exit *active, struct pool ratios,
                                 struct block_store *store);
void mproof_thread_counters_start(struct thread_counters *counters,
                                  struct mproof_record_thread *row, bool is_first);

static inline int32_t *mproof_exit_counter(const struct thread_counters *counters,
                                           const struct exit *exit)
{
    return &counters->values[exit - counters->exits];
}

static inline int64_t mproof_exit_runs(const struct thread_counters *counters,
                                       const struct exit *exit)
{
    return exit->loaded - __atomic_load_n(mproof_exit_counter(counters, exit), __ATOMIC_RELAXED);
}

void mproof_exit_open(struct thread_counters *counters, struct exit *exit);

/* The exit has called the engine. True if that is a sample of the time, which it then gets. */
bool mproof_exit_pass(struct thread_counters *counters, struct exit *exit);

/* Lists the exits of a sample that is about to be repeated, which is cheaper than their calls. */
void mproof_exits_wake(struct thread_counters *counters, const struct block_counts *sample);

/* Has it call the engine the next time that it runs. */
void mproof_exit_report_next(struct thread_counters *counters, struct exit *exit);

/* Reads the clock, and returns the ticks outside MPI since the last reading. */
int64_t mproof_time_lap(struct thread_counters *counters);

/* Counts time as spent in a block. */
void mproof_time_spend(struct thread_counters *counters, const struct block *block, int64_t ticks);

/* Counts time as spent right at an exit. */
void mproof_time_spend_at_exit(struct thread_counters *counters, const struct exit *exit,
                               int64_t ticks);

/* Gives some of `unassigned_ticks` to a block. */
void mproof_time_give_to_block(struct thread_counters *counters, const struct block *block,
                               int64_t ticks);

/* Counts time that the engine took. */
void mproof_time_add_delay(struct thread_counters *counters, int64_t ticks);

/* Brings the row up to date. `is_still` says that the thread is running no translated code. */
void mproof_thread_counters_flush(struct thread_counters *counters, bool is_still);

/* Only the last step of that: moves `unflushed` and `estimated` to the row. */
void mproof_thread_counters_save(struct thread_counters *counters);

/* Brings the code record up to date, as of the last flush. */
void mproof_thread_counters_publish(struct thread_counters *counters);

/* The same a few times a second, or less often where so much code has run that it takes long. */
void mproof_thread_counters_publish_when_due(struct thread_counters *counters, int64_t now);

/* The exits are about to be thrown away. */
void mproof_thread_counters_forget(struct thread_counters *counters);
