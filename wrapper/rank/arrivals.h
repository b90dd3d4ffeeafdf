/*
 * Records when this rank arrived at a sample of its messages and collectives, so that
 * profile/arrivals.c can set the sides of each against one another.
 *
 * A series is a sequence of operations that all their ranks take in the same order: the messages
 * from one rank to another, or the calls of one collective on one group. So each rank can number
 * them by itself, and all choose the same ones by their numbers, without a message.
 */
#pragma once

#include "wrapper/rank/sites.h"

enum {
    MPROOF_SERIES_BITS = 12,
    MPROOF_SAMPLES_PER_DOUBLING_BITS = 4,
};

struct mproof_operation {
    uint64_t series;  /* the same on all of its ranks; 0 if it cannot be matched */
    uint32_t number;  /* within the series */
    uint32_t members; /* how many ranks take part; 0 for a probe, which only looks on */
    int64_t posted_ticks;
};

extern struct mproof_series {
    _Atomic uint64_t name;
    uint32_t count;
} mproof_series[1 << MPROOF_SERIES_BITS];

/* NULL if there is no room for another series. */
struct mproof_series *mproof_series_add(uint64_t name);

/* Gives an operation the next number of its series. */
MPROOF_INLINE void mproof_operation_begin(struct mproof_operation *operation)
{
    struct mproof_series *series =
        &mproof_series[mproof_hash_bucket(operation->series, MPROOF_SERIES_BITS)];
    if (atomic_load_explicit(&series->name, memory_order_relaxed) != operation->series &&
        !(series = mproof_series_add(operation->series)))
        operation->series = 0;
    else if (!operation->members)
        operation->number = series->count;
    else if (mproof_recording.concurrent)
        operation->number = __atomic_fetch_add(&series->count, 1, __ATOMIC_RELAXED);
    else
        operation->number = series->count++;
}

/* A series is cut into ever longer strides, and one operation of each stands for all of it. */
MPROOF_INLINE uint32_t mproof_operation_stride(uint32_t number)
{
    return 1U << (31 - __builtin_clz(number >> MPROOF_SAMPLES_PER_DOUBLING_BITS | 1));
}

/* The place in the stride varies, so that the sample does not fall in step with the program. */
MPROOF_INLINE bool mproof_operation_is_sampled(uint32_t number)
{
    uint32_t within = mproof_operation_stride(number) - 1;
    return !((number ^ mproof_hash_word(number & ~within)) & within);
}

/* The sampled operations that this thread's current call has completed. */
extern MPROOF_THREAD_LOCAL int mproof_arrivals_kept;
void mproof_arrivals_keep(struct mproof_operation operation);

MPROOF_INLINE void mproof_operation_complete(const struct mproof_operation *operation)
{
    if (operation->series && mproof_operation_is_sampled(operation->number))
        mproof_arrivals_keep(*operation);
}

/* Enters the kept operations in the record. `call` has all but the operation's own fields. */
void mproof_arrivals_record(const struct mproof_site *site, struct mproof_record_arrival call);
