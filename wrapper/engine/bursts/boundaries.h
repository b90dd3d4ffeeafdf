/* Finds the site of a boundary between intervals: where it is called from, and in which phase. */
#pragma once

#include "wrapper/engine/bursts/extrapolation.h"
#include "wrapper/engine/code_account.h"
#include "wrapper/recording.h"

struct boundary_key {
    uintptr_t pc;
    uintptr_t place; /* the stack pointer; for a task, the site that the first thread is at */
    uint32_t phase;
};

struct boundary {
    struct boundary_key key;
    struct boundary *successor; /* the one that came next last time */
    struct mproof_cached_unwind callers;
    struct boundary *same_hash;
    struct site site;
};

struct boundary_table {
    struct block_store *store;
    struct boundary **buckets;
};

MPROOF_INLINE bool mproof_boundary_is(const struct boundary *boundary, struct boundary_key key)
{
    return boundary && boundary->key.pc == key.pc && boundary->key.place == key.place &&
           boundary->key.phase == key.phase && mproof_cached_unwind_holds(&boundary->callers);
}

/* NULL if it is new. */
struct boundary *mproof_boundary_find(const struct boundary_table *table, struct boundary_key key);

/*
 * NULL if there is no room. With a `stack`, the key is that of a gate's return address, and its
 * callers count too; then it calls the C library.
 */
struct boundary *mproof_boundary_add(struct boundary_table *table, struct boundary_key key,
                                     struct stack_bounds *stack);

/* Writes a line for each site that took 1% of the time to the debug log. */
void mproof_boundaries_log(const struct boundary_table *table, const struct extrapolation *all);
