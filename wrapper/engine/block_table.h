/* A thread's blocks by address. */
#pragma once

#include "wrapper/engine/fragment.h"

/* All zeros but for `pool` is an empty table. It and its blocks live in that pool. */
struct block_table {
    struct pool *pool;
    struct block_slot *slots;
    uint32_t size, count;
};

/* NULL if there is none. */
struct block *mproof_block_find(const struct block_table *table, uintptr_t pc);

/* Makes room for one more; false if the pool has none. */
bool mproof_block_table_ensure(struct block_table *table);

struct block *mproof_block_add(struct block_table *table, uintptr_t pc);

/* A block for new code at the same address. The old one stays valid, but is no longer found. */
struct block *mproof_block_replace(struct block_table *table, const struct block *old);
