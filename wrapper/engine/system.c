/* Pools of address space. */
#include "wrapper/engine/system.h"

#include <sys/mman.h>

bool mproof_pool_ensure(struct pool *pool, size_t bytes)
{
    const size_t step = 256 << 10;
    size_t needed = pool->used + bytes;
    if (needed <= pool->backed)
        return true;
    size_t backed = (needed + step - 1) / step * step;
    if (backed > pool->size || mproof_syscall(SYS_mprotect, pool->start + pool->backed,
                                              backed - pool->backed, pool->protection))
        return false;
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
