/*
 * The little that the engine needs of the system. It runs between any two instructions of the
 * application, so it may not touch errno, the heap, the C library's locks or its vector code.
 */
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "common/hash.h"
#include "common/spin_lock.h"

enum {
    PAGE_BYTES = 4096
};

/* Returns the negated errno on failure. Each processor's flusher provides it. */
long mproof_syscall6(long number, long a, long b, long c, long d, long e, long f);

#define MPROOF_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
    mproof_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define mproof_syscall(...) MPROOF_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool mproof_syscall_failed(long result)
{
    return result < 0 && result > -4096;
}

/* Of 32 bytes. The kernel reads the action before it refuses one for SIGKILL. */
static inline bool mproof_is_readable(const void *start)
{
    return start &&
           mproof_syscall(SYS_rt_sigaction, SIGKILL, start, NULL, sizeof(uint64_t)) != -EFAULT;
}

/* Returns the mask before. */
static inline uint64_t mproof_set_signal_mask(uint64_t mask)
{
    uint64_t before;
    mproof_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof(mask));
    return before;
}

/* Reserved address space that is handed out from the front, and backed only as far as needed. */
struct pool {
    char *start;
    size_t used, backed, size;
    int protection;
};

/* Makes sure that `bytes` more can be taken. */
bool mproof_pool_ensure(struct pool *pool, size_t bytes);

/* Zeroed and 8-byte aligned. The room must have been ensured. */
static inline void *mproof_pool_take(struct pool *pool, size_t bytes)
{
    void *taken = pool->start + pool->used;
    pool->used += (bytes + 7) & ~(size_t)7;
    return taken;
}

/* Gives back all but the first `keep` bytes, a whole number of pages. */
void mproof_pool_empty(struct pool *pool, size_t keep);

/* The structure of which `pointer` is the `member`. */
#define MPROOF_OWNER(type, member, pointer) ((type *)((char *)(pointer)-offsetof(type, member)))

#define MPROOF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MPROOF_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline int64_t mproof_square_root(__int128 square)
{
    uint64_t high = (uint64_t)(square >> 64), low = (uint64_t)square | 1;
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(low);
    int64_t root = 0;
    for (int64_t bit = INT64_C(1) << bits / 2; bit; bit >>= 1)
        root += (__int128)(root + bit) * (root + bit) <= square ? bit : 0;
    return root;
}
