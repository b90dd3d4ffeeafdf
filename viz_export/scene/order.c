/* Orders of rows. */
#include "viz_export/scene/order.h"

#include <stdlib.h>

struct keys {
    const char *first;
    size_t stride;
};

static int by_key(const void *left, const void *right, void *context)
{
    const struct keys *keys = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return mproof_larger_first(*(const double *)(keys->first + a * keys->stride),
                               *(const double *)(keys->first + b * keys->stride))
               ?: (a > b) - (a < b);
}

size_t *mproof_order_rows(const double *first_key, size_t stride, size_t count)
{
    size_t *order = mproof_kept_array(count, size_t);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), by_key, &(struct keys){(const char *)first_key, stride});
    return order;
}

bool *mproof_first_rows(const size_t *order, size_t count, size_t most)
{
    bool *chosen = mproof_kept_array(count, bool);
    for (size_t i = 0; i < count && i < most; i++)
        chosen[order[i]] = true;
    return chosen;
}

size_t mproof_longest_phases(const struct mproof_analysis *analysis, double least_part,
                             size_t *rows, size_t most)
{
    size_t count = analysis->phases.count, found = 0;
    double *seconds = mproof_kept_array(count, double);
    for (size_t i = 0; i < count; i++)
        seconds[i] = mproof_own_seconds(&analysis->phases.rows[i].dot);
    const size_t *order = mproof_order_rows(seconds, sizeof(*seconds), count);
    const bool *chosen = mproof_first_rows(order, count, most);
    for (size_t i = 0; i < count; i++)
        if (chosen[i] && seconds[i] >= least_part * seconds[order[0]])
            rows[found++] = i;
    return found;
}
