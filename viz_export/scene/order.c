/* Orders of rows. */
#include "viz_export/scene/order.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

static int by_key(const void *left, const void *right)
{
    const struct mproof_keyed_row *a = left, *b = right;
    double first = fmin(a->key, INFINITY), second = fmin(b->key, INFINITY);
    if (first != second)
        return first < second ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

void mproof_order_rows(struct mproof_keyed_row *rows, size_t count)
{
    qsort(rows, count, sizeof(*rows), by_key);
}

size_t mproof_longest_phases(const struct mproof_analysis *analysis, double least_part,
                             size_t *rows, size_t most)
{
    size_t count = analysis->phases.count;
    struct mproof_keyed_row *order = mproof_allocate(count + 1, sizeof(*order));
    for (size_t i = 0; i < count; i++)
        order[i] = (struct mproof_keyed_row){-mproof_own_seconds(&analysis->phases.rows[i].dot), i};
    mproof_order_rows(order, count);
    count = count < most ? count : most;
    while (count > 0 && -order[count - 1].key < least_part * -order[0].key)
        count--;
    for (size_t i = 0; i < count; i++)
        order[i].key = 0;
    mproof_order_rows(order, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = order[i].row;
    free(order);
    return count;
}
