/* Open addressing. A slot holds the hash, so that only the right block is ever brought into cache.
 */
#include "wrapper/engine/block_table.h"

enum {
    FIRST_SIZE = 1024
};

struct block_slot {
    uint32_t hash;
    uint32_t offset; /* in the pool, where the slots come first; so 0 is a free slot */
};

static struct block *block_in(const struct block_table *table, const struct block_slot *slot)
{
    return (struct block *)(table->pool->start + slot->offset);
}

static struct block_slot *find_slot(const struct block_table *table, uintptr_t pc)
{
    uint32_t hash = mproof_hash_word(pc);
    for (uint32_t i = hash; table->size; i++) {
        struct block_slot *slot = &table->slots[i & (table->size - 1)];
        if (!slot->offset)
            break;
        if (slot->hash == hash && block_in(table, slot)->pc == pc)
            return slot;
    }
    return NULL;
}

struct block *mproof_block_find(const struct block_table *table, uintptr_t pc)
{
    const struct block_slot *slot = find_slot(table, pc);
    return slot ? block_in(table, slot) : NULL;
}

struct block *mproof_block_replace(struct block_table *table, const struct block *old)
{
    struct block *block = mproof_pool_take(table->pool, sizeof(*block));
    block->pc = old->pc;
    block->has_lookup_entry = old->has_lookup_entry;
    block->replaces_another = true;
    find_slot(table, old->pc)->offset = (char *)block - table->pool->start;
    return block;
}

static void insert(struct block_table *table, struct block_slot slot)
{
    uint32_t i = slot.hash;
    while (table->slots[i & (table->size - 1)].offset)
        i++;
    table->slots[i & (table->size - 1)] = slot;
}

bool mproof_block_table_ensure(struct block_table *table)
{
    if (table->count < table->size / 3 * 2)
        return true;
    struct block_table old = *table;
    uint32_t size = old.size ? 2 * old.size : FIRST_SIZE;
    if (!mproof_pool_ensure(table->pool, size * sizeof(*old.slots)))
        return false;
    table->size = size;
    table->slots = mproof_pool_take(table->pool, size * sizeof(*old.slots));
    for (uint32_t i = 0; i < old.size; i++)
        if (old.slots[i].offset)
            insert(table, old.slots[i]);
    return true;
}

struct block *mproof_block_add(struct block_table *table, uintptr_t pc)
{
    struct block *block = mproof_pool_take(table->pool, sizeof(*block));
    block->pc = pc;
    insert(table, (struct block_slot){mproof_hash_word(pc), (char *)block - table->pool->start});
    table->count++;
    return block;
}
