/* A balanced tree from the C library, under a lock. Without memory, a value is forgotten. */
#include "wrapper/hooks/handles.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct row {
    uintptr_t key[2], value;
};

static int by_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(((struct row *)0)->key));
}

static struct row *find(struct mproof_handles *table, const struct row *wanted)
{
    struct row **node = tfind(wanted, &table->root, by_key);
    return node ? *node : NULL;
}

uintptr_t mproof_handles_put(struct mproof_handles *table, uintptr_t handle, uintptr_t number,
                             uintptr_t value)
{
    struct row wanted = {{handle, number}, value};
    mproof_lock_take(&table->lock);
    struct row *row = find(table, &wanted);
    uintptr_t replaced = row ? row->value : 0;
    if (row && value) {
        row->value = value;
    } else if (row) {
        tdelete(row, &table->root, by_key);
        free(row);
    } else if (value && (row = malloc(sizeof *row))) {
        *row = wanted;
        if (!tsearch(row, &table->root, by_key))
            free(row);
    }
    mproof_lock_release(&table->lock);
    return replaced;
}

uintptr_t mproof_handles_get(struct mproof_handles *table, uintptr_t handle, uintptr_t number)
{
    mproof_lock_take(&table->lock);
    const struct row *row = find(table, &(struct row){.key = {handle, number}});
    uintptr_t value = row ? row->value : 0;
    mproof_lock_release(&table->lock);
    return value;
}
