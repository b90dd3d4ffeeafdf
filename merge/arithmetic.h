/* Arithmetic in which NaN means "unknown", and ordering in linear time. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Unknown unless the divisor is positive. */
static inline double mproof_ratio(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : NAN;
}

/* Unlike fmax and fmin, these keep an unknown `value` unknown. */
static inline double mproof_at_least(double value, double least)
{
    return value < least ? least : value;
}

static inline double mproof_at_most(double value, double most)
{
    return value > most ? most : value;
}

static inline void mproof_add_each(double *sums, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += values[i];
}

/* For qsort: the larger first, and unknown figures last. */
int mproof_larger_first(double a, double b);

/* The value that sorting would put at `index`, with none larger before it. Reorders `values`. */
double mproof_select(double *values, size_t count, size_t index);
double mproof_median(double *values, size_t count);

/* The items with key k are items[starts[k]] up to items[starts[k + 1]]. */
struct mproof_buckets {
    uint32_t *items;
    size_t *starts;
};

/*
 * Sorts the items 0 .. count - 1 by key, and otherwise as in `order` (NULL: ascending). Item i's
 * key is `i * stride` bytes after `first_key`, so that it can be a member of a row.
 */
struct mproof_buckets mproof_buckets_sort(const uint32_t *first_key, size_t stride, size_t count,
                                          size_t key_count, const uint32_t *order);

/* The rows of a profile's table by one of their members. */
#define MPROOF_BUCKETS_BY(table, member, key_count)                                          \
    mproof_buckets_sort((table).count ? &(table).rows->member : NULL, sizeof(*(table).rows), \
                        (table).count, key_count, NULL)
