/*
 * A thread's counts and time. Counters run down from a grant and call the engine at zero. That one
 * mechanism lists the exits that are in use, so that a phase change folds only those; samples the
 * time; and lets long loops look at the clock, with no signal. The caller holds the thread's lock.
 */
#ifndef MPROOF_LEDGER_H
#define MPROOF_LEDGER_H

#include "common/record.h"
#include "wrapper/engine/fragment.h"
#include "wrapper/engine/sampler.h"

/* An exit in use. Most stand still between two folds, which this tells without a look at them. */
struct active_exit {
    uint32_t number;
    int32_t folded_counter; /* or -1 if the exit has called the engine since */
    uint32_t last_fold;     /* at which it may still stand still, and stay on the list */
};

struct ledger {
    struct exit *exits;
    int32_t *counters; /* one for each exit, dense so that hot ones share cache lines */
    struct active_exit *active;
    uint32_t active_count, folds;
    struct fragment *changed;
    struct mproof_record_thread *row;
    bool leads; /* the rank's delay is taken to be this thread's */

    int64_t counts[MPROOF_METRIC_COUNT]; /* not yet in the row */

    uint64_t random;
    const struct exit *last_sampled;
    int64_t quantum; /* instructions between that exit's samples */
    int64_t clock, mpi_clock;
    int64_t unsampled_ticks, usual_ticks;
    int64_t unpaid_ticks,
        unstacked_ticks; /* of work, not yet given to a block and to a call stack */
    struct sampler sampler;
    int64_t active_ticks; /* in all, in translated code */
    int64_t started_at;   /* in those */
    _Atomic int64_t last_busy;
    int64_t next_beat, soonest_beat;
    struct traffic traffic;
};

void mproof_ledger_init(struct ledger *ledger, struct exit *exits, int32_t *counters,
                        struct active_exit *active, struct pool prices);
void mproof_ledger_start(struct ledger *ledger, struct mproof_record_thread *row, bool leads);

static inline int32_t *mproof_ledger_counter(const struct ledger *ledger, const struct exit *exit)
{
    return &ledger->counters[exit - ledger->exits];
}

static inline int64_t mproof_ledger_runs(const struct ledger *ledger, const struct exit *exit)
{
    return exit->granted - __atomic_load_n(mproof_ledger_counter(ledger, exit), __ATOMIC_RELAXED);
}

void mproof_ledger_open(struct ledger *ledger, struct exit *exit);

/* The exit has called the engine. True if that is a sample of the time, which it then gets. */
bool mproof_ledger_pass(struct ledger *ledger, struct exit *exit);

/* Reads the clock, and returns the ticks outside MPI since the last reading. */
int64_t mproof_ledger_lap(struct ledger *ledger);

/* Counts time as spent right at an exit. */
void mproof_ledger_spend(struct ledger *ledger, const struct exit *exit, int64_t ticks);

/* Gives some of `unpaid_ticks` to a block. */
void mproof_ledger_pay(struct ledger *ledger, const struct block *block, int64_t ticks);

/* Counts time that the engine took. */
void mproof_ledger_delay(struct ledger *ledger, int64_t ticks);

/* Brings the row up to date. `is_still` says that the thread is running no translated code. */
void mproof_ledger_fold(struct ledger *ledger, bool is_still);

/* Brings the code record up to date, as of the last fold. */
void mproof_ledger_publish(struct ledger *ledger);

/* The exits are about to be thrown away. */
void mproof_ledger_forget(struct ledger *ledger);

#endif
