/* Pools of address space. */
#include "wrapper/engine/system.h"

#include <sys/mman.h>

enum {
    POPULATE_WRITE = 23 /* older C libraries lack the name; older kernels just refuse */
};

bool mproof_pool_ensure(struct pool *pool, size_t bytes)
{
    size_t needed = pool->used + bytes;
    if (needed <= pool->backed)
        return true;
    const size_t step = 256 << 10;
    size_t backed = (needed + step - 1) / step * step;
    if (backed > pool->size || mproof_syscall(SYS_mprotect, pool->start + pool->backed,
                                              backed - pool->backed, pool->protection))
        return false;
    /* One call is far cheaper than a fault for each page, in a pool that is sure to use them. */
    if (pool->backed >= 2 * step)
        mproof_syscall(SYS_madvise, pool->start + pool->backed, backed - pool->backed,
                       POPULATE_WRITE);
    pool->backed = backed;
    return true;
}

void mproof_pool_empty(struct pool *pool, size_t keep)
{
    /* Unlike madvise, a new mapping also zeroes memory that the application has locked. */
    mproof_syscall(SYS_mmap, pool->start + keep, pool->backed - keep, pool->protection,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    pool->used = keep;
}
