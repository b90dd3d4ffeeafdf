/* Programs call MPI through wrappers, so a call's own address says little without its callers. */
#include "wrapper/engine/bursts/boundaries.h"

#include "common/log.h"

enum {
    BUCKETS = 1 << 12,
    CALLERS = 4,
    /* Recursion, or stack words that change with every call, would make no end of them. */
    MOST_ALIKE = 64,
};

static struct boundary **bucket_of(const struct boundary_table *table, struct boundary_key key)
{
    uint64_t call = mproof_hash_add(key.pc, key.place);
    return &table->buckets[mproof_hash_word(mproof_hash_add(call, key.phase)) % BUCKETS];
}

struct boundary *mproof_boundary_find(const struct boundary_table *table, struct boundary_key key)
{
    struct boundary *boundary = table->buckets ? *bucket_of(table, key) : NULL;
    while (boundary && !mproof_boundary_is(boundary, key))
        boundary = boundary->same_hash;
    return boundary;
}

struct boundary *mproof_boundary_add(struct boundary_table *table, struct boundary_key key,
                                     struct stack_bounds *stack)
{
    if (!table->buckets &&
        !(table->buckets = mproof_block_store_take(table->store, BUCKETS * sizeof(void *))))
        return NULL;
    struct boundary *boundary = mproof_block_store_take(table->store, sizeof(*boundary));
    if (!boundary)
        return NULL;
    struct boundary **link = bucket_of(table, key);
    int alike = 0;
    for (; *link; link = &(*link)->same_hash)
        alike += (*link)->key.pc == key.pc && (*link)->key.place == key.place &&
                 (*link)->key.phase == key.phase;
    boundary->key = key;

    /* A gate's frame pointer lies just below its return address, and the caller's stack above. */
    const uintptr_t *slot = (const uintptr_t *)key.place;
    struct mproof_frame frame = {.pc = key.pc, .sp = (uintptr_t)(slot + 1)};
    uintptr_t callers[CALLERS];
    for (int depth = stack && alike < MOST_ALIKE && mproof_stack_holds(stack, frame.sp) ? CALLERS
                                                                                        : 0;
         depth; depth--) {
        mproof_unwind_and_cache(frame, slot - 1, stack->end, callers, depth, &boundary->callers);
        if (boundary->callers.length >= 0)
            break;
        boundary->callers.length = 0;
    }
    return *link = boundary;
}

void mproof_boundaries_log(const struct boundary_table *table, const struct extrapolation *all)
{
    mproof_log(ENGINE, DEBUG, "sites, kinds and samples take %zu bytes", table->store->pool.used);
    for (int i = 0; mproof_log_is_on(ENGINE, DEBUG) && table->buckets && i < BUCKETS; i++)
        for (const struct boundary *at = table->buckets[i]; at; at = at->same_hash) {
            const struct site *site = &at->site;
            if (site->ticks * 100 <= all->ticks)
                continue;
            mproof_log(ENGINE, DEBUG,
                       "site %p: %ld intervals, %ld%% of the time, %ld FLOPs +- %ld (%ld one way), "
                       "level %d",
                       (void *)at->key.pc, site->intervals, 100 * site->ticks / all->ticks,
                       site->flops, site->stated_error, site->bias, site->level);
            for (const struct kind *kind = site->kinds; kind; kind = kind->next)
                mproof_log(ENGINE, DEBUG, "  a kind: %ld counted in %ld samples, usually %ld ns",
                           kind->counted, kind->samples,
                           1000 * kind->usual_ticks / all->ticks_per_us);
        }
}
