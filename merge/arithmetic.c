/* Selection and counting sort. */
#include "merge/arithmetic.h"

#include "common/memory.h"

int mproof_larger_first(double a, double b)
{
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a < b) - (a > b);
}

/* Moves the values below `bound` to the front, and counts them. It has no branch to mispredict. */
static size_t partition(double *values, size_t count, double bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

double mproof_select(double *values, size_t count, size_t index)
{
    uint64_t random = count; /* random pivots keep patterned loads from taking quadratic time */
    while (count > 1) {
        random = random * UINT64_C(6364136223846793005) + 1;
        double pivot = values[(random >> 33) % count];
        size_t below = partition(values, count, pivot);
        if (!below) { /* the pivot is the least, and its equals go first */
            below = partition(values, count, nextafter(pivot, INFINITY));
            if (index < below || !below)
                break;
        }
        if (index < below) {
            count = below;
        } else {
            values += below;
            count -= below;
            index -= below;
        }
    }
    return values[index];
}

double mproof_median(double *values, size_t count)
{
    double upper = mproof_select(values, count, count / 2);
    if (count % 2)
        return upper;
    double lower = values[0];
    for (size_t i = 1; i < count / 2; i++)
        lower = mproof_at_least(lower, values[i]);
    return (lower + upper) / 2;
}

static uint32_t key_of(const uint32_t *first_key, size_t stride, size_t item)
{
    return *(const uint32_t *)((const char *)first_key + item * stride);
}

struct mproof_buckets mproof_buckets_sort(const uint32_t *first_key, size_t stride, size_t count,
                                          size_t key_count, const uint32_t *order)
{
    struct mproof_buckets buckets = {
        .items = mproof_kept_array(count, uint32_t),
        .starts = mproof_kept_array(key_count + 1, size_t),
    };
    for (size_t i = 0; i < count; i++)
        buckets.starts[key_of(first_key, stride, i)]++;
    for (size_t key = 1; key <= key_count; key++)
        buckets.starts[key] += buckets.starts[key - 1];
    for (size_t i = count; i-- > 0;) {
        uint32_t item = order ? order[i] : i;
        buckets.items[--buckets.starts[key_of(first_key, stride, item)]] = item;
    }
    return buckets;
}
